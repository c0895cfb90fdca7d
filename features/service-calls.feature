Feature: A service that makes several calls for one request

  These requests go straight to recommendation-service. A recommendation calls place-service and then
  ai-service, each behind a breaker of its own, and answers 200 whatever becomes of them. So the status
  tells nothing: the breakers' events and the mocks' hits tell who ended a request.

  Background:
    Given the gateway is running
    And "recommendation-service" is running

  Scenario: The first call fails, its breaker opens, and the second call is still made
    Given "place-service" answers in turn: 200, 500, 502, 503, 200
    When I send 7 requests to "GET /api/recommendations/1" on "recommendation-service"
    Then every response has status 200
    And exactly 2 responses came from the upstream
    And exactly 5 responses came from the fallback
    And exactly 2 requests were ended by the open breaker
    And "ai-service" received 7 requests
    And breaker "place-service" on "recommendation-service" went CLOSED, OPEN
    And breaker "place-service" on "recommendation-service" behaved as configured
    And breaker "ai-service" on "recommendation-service" has 0 failures among 7 calls in its window
    And breaker "ai-service" on "recommendation-service" behaved as configured

  Scenario: When both calls fail, the later failure ends the request
    Given "place-service" answers 500
    And "ai-service" is down
    When I send 2 requests to "GET /api/recommendations/1" on "recommendation-service"
    Then every request was ended by a connection fault
    And every response came from the fallback
    And breaker "place-service" on "recommendation-service" has 2 failures among 2 calls in its window
    And breaker "ai-service" on "recommendation-service" has 2 failures among 2 calls in its window

  Scenario: Among requests at once, each is told by its own calls
    Given "ai-service" answers in turn: hang, 2 x 500, 200
    When I send 4 requests at once to "GET /api/recommendations/1" on "recommendation-service"
    Then exactly 1 request was ended by the time limiter
    And exactly 3 responses came from the fallback
    And exactly 1 response came from the upstream
    And breaker "ai-service" on "recommendation-service" has 3 failures among 4 calls in its window
    And breaker "ai-service" on "recommendation-service" behaved as configured
    And breaker "place-service" on "recommendation-service" behaved as configured

  Scenario: Under load, one breaker opens and the other does not notice
    Given "ai-service" answers in turn: 20 x 200, 500
    When I send 60 requests from 3 clients to "GET /api/recommendations/1" on "recommendation-service"
    Then exactly 20 responses came from the upstream
    And exactly 40 responses came from the fallback
    And the last request was ended by the open breaker
    And breaker "ai-service" on "recommendation-service" behaved as configured
    And breaker "place-service" on "recommendation-service" went CLOSED
    And breaker "place-service" on "recommendation-service" behaved as configured

  Scenario: A retry that succeeds hides two failures from the client, but not from the breaker
    Given "ai-service" answers in turn: 500, 500, 200, 500
    When I send 1 request to "GET /annotated/retry-all" on "recommendation-service"
    Then the last response came from the upstream
    And the last request reached the upstream 3 times
    When I send 1 request to "GET /annotated/retry-all" on "recommendation-service"
    Then the last request was ended by the open breaker
    And the last request reached the upstream 2 times
    And breaker "retryAll" on "recommendation-service" behaved as configured

  @trap
  Scenario: Through the gateway, an inner fallback is a healthy answer
    Given "ai-service" answers 500
    When I send 6 requests to "GET /api/recommendations/1"
    Then every response came from the upstream
    And breaker "recCB" has 0 failures among 6 calls in its window
    And breaker "recCB" behaved as configured
    And breaker "ai-service" on "recommendation-service" went CLOSED, OPEN
    And breaker "ai-service" on "recommendation-service" behaved as configured
