Feature: The gateway's Retry filter

  It has nothing to do with resilience4j.retry. Each route here has retries: 3, which is 4 attempts.
  Of two filters, the one listed first is the outer one.

  Background:
    Given the gateway is running with profile "traps"

  Scenario: Inside the breaker, all attempts are one call, booked by the last
    Given "api-server" answers in turn: 500, reset, 500, 200, 500
    When I send 2 requests to "GET /traps/retry-inside"
    Then the statuses were 200, 503
    And every request reached the upstream 4 times
    And breaker "retryInsideCB" has 1 failure among 2 calls in its window

  Scenario: Inside the breaker, a rejection is not retried
    Given "api-server" answers 500
    When I send 6 requests to "GET /traps/retry-inside"
    Then "api-server" received 20 requests
    And breaker "retryInsideCB" has rejected 1 call

  @trap @rule-retry-amplification
  Scenario: Outside the breaker, each attempt is a call, so two requests open it
    Given "api-server" is down
    When I send 1 request to "GET /traps/retry-outside-bare"
    Then breaker "retryOutsideBareCB" has 4 failures among 4 calls in its window
    When I send 1 request to "GET /traps/retry-outside-bare"
    Then breaker "retryOutsideBareCB" is OPEN
    And breaker "retryOutsideBareCB" has rejected 1 call

  @trap @rule-retry-amplification
  Scenario: Outside a breaker with a fallback, a retry comes too late to help
    The fallback has already answered. Retry sees its 503, tries again, and fails on the finished response.

    Given "api-server" answers in turn: 500, 200
    When I send 1 request to "GET /traps/retry-outside"
    And I wait 300ms
    Then the last response came from the fallback
    And "api-server" received 1 request
    And the log of "gateway" contains "ServerHttpResponse already committed"

  @trap @rule-retry-amplification
  Scenario: Outside an open breaker with a fallback, each request is rejected twice
    Given "api-server" answers 500
    And I send 5 requests to "GET /traps/retry-outside"
    When I send 3 requests to "GET /traps/retry-outside"
    And I wait 300ms
    Then breaker "retryOutsideCB" has rejected 6 calls

  @trap @rule-retry-amplification
  Scenario: statuses: BAD_GATEWAY still retries every 5xx
    Given "api-server" answers 500
    When I send 1 request to "GET /traps/retry-statuses"
    Then the last request reached the upstream 4 times

  Scenario: With an empty series, only the named status is retried
    Given "api-server" answers in turn: 502, 500
    When I send 1 request to "GET /traps/retry-statuses-only"
    Then the last response has status 500
    And the last request reached the upstream 2 times

  Scenario: A POST is not retried by default
    Given "api-server" answers 500
    When I send 1 request to "POST /traps/retry-inside"
    Then the last request reached the upstream 1 time

  @trap @rule-retry-amplification
  Scenario: With POST among the methods, one order reaches the service four times
    Given "api-server" answers 500
    And requests carry body:
      """
      {"order": 1}
      """
    When I send 1 request to "POST /traps/retry-post"
    Then the last request reached the upstream 4 times

  Rule: A retry takes the load balancer's next instance, whichever that is

    See https://github.com/spring-cloud/spring-cloud-gateway/issues/1371.

    Background:
      Given "api-server" has 2 instances
      And instance 1 of "api-server" answers 500 after 500ms

    Scenario: A request that is alone is retried on the other instance
      When I send 2 requests to "GET /traps/retry-inside"
      Then no request failed
      And every request reached the upstream 2 times

    @trap
    Scenario: When another request has taken that turn, the retry returns to the instance that failed
      When I send 2 requests at once to "GET /traps/retry-inside"
      Then exactly 1 request reached the upstream 3 times
      And instance 1 of "api-server" received 2 requests
