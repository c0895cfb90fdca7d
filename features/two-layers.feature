Feature: Two layers of breakers

  recommendation-service calls place-service and ai-service through Feign clients, each with a
  breaker, a 2s time limit and a FallbackFactory. The gateway's recCB guards the service as a whole.

  Background:
    Given the gateway is running
    And "recommendation-service" is running

  Scenario: When all is well, a recommendation comes from both services
    When I send 1 request to "GET /api/recommendations/1"
    Then the last response has JSON "recommendation.service" equal to "ai-service"
    And the last response has JSON "places.service" equal to "place-service"
    And "place-service" received "GET /places/batch"

  Scenario: ai-service hangs, and recommendations still answer 200 while recCB stays closed
    Given "ai-service" hangs
    When I send 5 requests at once to "GET /api/recommendations/1"
    Then every response has status 200
    And every response has JSON "recommendation.kind" equal to "basic"
    And every response has JSON "recommendation.cause" equal to "TimeoutException"
    And every response took between 1s and 4s
    And breaker "ai-service" on "recommendation-service" is OPEN
    When I send 5 requests to "GET /api/recommendations/1"
    Then every response has JSON "recommendation.cause" equal to "CallNotPermittedException"
    And "ai-service" received 0 requests
    And breaker "place-service" on "recommendation-service" is CLOSED
    And breaker "recCB" has 0 failures among 10 calls in its window
    And breaker "recCB" has 0 slow calls in its window

  Scenario: place-service is down, and recommendations come with empty places
    Given "place-service" is down
    When I send 4 requests to "GET /api/recommendations/1"
    Then every response has JSON "places.kind" equal to "empty"
    And every response has JSON "places.cause" equal to "RetryableException"
    And every response has JSON "recommendation.service" equal to "ai-service"
    And breaker "place-service" on "recommendation-service" is CLOSED
    When I send 1 request to "GET /api/recommendations/1"
    Then breaker "place-service" on "recommendation-service" is OPEN

  @trap
  Scenario: Unlike the gateway, Feign counts a 404, so missing places shut off the client's other method
    When I send 15 requests to "GET /api/recommendations/1"
    And "place-service" on "/places/999" answers 404
    And I send 4 requests to "GET /api/recommendations/places/999"
    Then every response has JSON "cause" equal to "NotFound"
    And breaker "place-service" on "recommendation-service" is CLOSED
    When I send 1 request to "GET /api/recommendations/places/999"
    Then breaker "place-service" on "recommendation-service" has 5 failures among 10 calls in its window
    When I send 1 request to "GET /api/recommendations/1"
    Then the last response has JSON "places.cause" equal to "CallNotPermittedException"

  @slow
  Scenario: With both services hanging, an answer takes both limits, and the inner breakers wait 10s
    Given "place-service" answers in turn: 5 x hang, 200
    And "ai-service" answers in turn: 5 x hang, 200
    When I send 5 requests at once to "GET /api/recommendations/1"
    Then every response has status 200
    And every response took between 3100ms and 4900ms
    When I wait 6s
    And I send 1 request to "GET /api/recommendations/1"
    Then breaker "place-service" on "recommendation-service" is OPEN
    And breaker "ai-service" on "recommendation-service" is OPEN
    When I wait 4500ms
    And I send 1 request to "GET /api/recommendations/1"
    Then breaker "place-service" on "recommendation-service" is HALF_OPEN
    And breaker "ai-service" on "recommendation-service" is HALF_OPEN
