@slow
Feature: A cascade failure

  recommendation-service has 20 threads. While ai-service hangs, 10 requests a second wait for it.
  /popular calls no other service, so it suffers only if the threads run out.

  @trap
  Scenario: Without the inner breaker, the threads fill up and a healthy endpoint times out
    Given the gateway is running
    And "recommendation-service" is running with profile "dead-key"
    And "ai-service" hangs
    And background load of 10 requests per second to "GET /api/recommendations/1"
    When I wait 4s
    Then metric 'tomcat_threads_busy_threads' on "recommendation-service" is at least 20
    When I send 3 requests at once to "GET /api/recommendations/popular"
    Then every response has status 503
    And every response took more than 8s
    And breaker "recCB" is OPEN

  Scenario: With the inner breaker, the threads come back and the healthy endpoint stays fast
    Given the gateway is running
    And "recommendation-service" is running
    And "ai-service" hangs
    And background load of 10 requests per second to "GET /api/recommendations/1"
    When I wait 4s
    Then breaker "ai-service" on "recommendation-service" is OPEN
    And metric 'tomcat_threads_busy_threads' on "recommendation-service" is at most 10
    When I send 3 requests at once to "GET /api/recommendations/popular"
    Then every response has status 200
    And every response took less than 1s
    When the load stops
    Then every response has status 200
    And breaker "recCB" went CLOSED
