Feature: Resilience4j's annotations

  On an annotated method the aspects always nest in one order, outermost first: Retry,
  CircuitBreaker, RateLimiter, TimeLimiter, Bulkhead. The gateway's filter and Feign use no aspects.
  These endpoints of recommendation-service call ai-service, and name the exception that ended them.

  Background:
    Given the gateway is running
    And "recommendation-service" is running

  Scenario: Retry is outside the breaker, so each attempt is a call in the window
    Given "ai-service" answers in turn: 500, 500, 200
    When I send 1 request to "GET /annotated/retry-all" on "recommendation-service"
    Then the last response has status 200
    And breaker "retryAll" on "recommendation-service" has 2 failures among 3 calls in its window

  @trap @rule-retry-amplification
  Scenario: Retry repeats CallNotPermittedException, so one request is rejected three times
    Given "ai-service" answers 500
    When I send 2 requests to "GET /annotated/retry-all" on "recommendation-service"
    Then breaker "retryAll" on "recommendation-service" has rejected 1 call
    When I send 1 request to "GET /annotated/retry-all" on "recommendation-service"
    Then the last response has JSON "cause" equal to "CallNotPermittedException"
    And breaker "retryAll" on "recommendation-service" has rejected 4 calls

  Scenario: With CallNotPermittedException in Retry's ignore-exceptions, it is rejected once
    Given "ai-service" answers 500
    When I send 2 requests to "GET /annotated/retry-unless-open" on "recommendation-service"
    Then breaker "retryUnlessOpen" on "recommendation-service" has rejected 1 call
    When I send 1 request to "GET /annotated/retry-unless-open" on "recommendation-service"
    Then the last response has JSON "cause" equal to "CallNotPermittedException"
    And breaker "retryUnlessOpen" on "recommendation-service" has rejected 2 calls

  @trap
  Scenario: The rate limiter is inside the breaker, so a burst opens the breaker of a healthy service
    When I send 10 requests to "GET /annotated/rate-limited" on "recommendation-service"
    Then at least 3 responses have JSON "cause" equal to "RequestNotPermitted"
    And the last response has JSON "cause" equal to "CallNotPermittedException"
    And breaker "rateLimited" on "recommendation-service" last failed with "RequestNotPermitted"

  Scenario: The time limiter and the bulkhead are inside the breaker, so it counts both
    Given "ai-service" answers 200 after 1500ms
    When I send 5 requests at once to "GET /annotated/time-limited" on "recommendation-service"
    Then exactly 2 responses have JSON "cause" equal to "TimeoutException"
    And exactly 3 responses have JSON "cause" equal to "BulkheadFullException"
    And breaker "timeLimited" on "recommendation-service" has 5 failures among 5 calls in its window
    And metric 'resilience4j_timelimiter_calls_total{name="timeLimited",kind="failed"}' on "recommendation-service" rose by 3
