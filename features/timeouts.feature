Feature: The timeout ladder

  Route metadata replaces the global response timeout, which is 2s in the ladder profile. The time
  limiter is a separate clock around every attempt together. A sound route keeps
  slow-call threshold < response timeout, and response timeout x attempts < time limit.

  Background:
    Given the gateway is running with profile "ladder"

  Scenario: On a sound ladder a late answer is slow, and a hang meets the route's own timeout
    Given route "api-server" is configured with a slow-call threshold shorter than its response timeout
    And route "api-server" is configured with a response timeout no longer than its global response timeout
    And route "api-server" is configured with a global response timeout shorter than its time limit
    And "api-server" answers in turn: 200 after 400ms, hang
    When I send 1 request to "GET /ladder/api-server"
    Then the last response has status 200
    And breaker "tmpCircuitBreaker" has 1 slow call in its window
    When I send 1 request to "GET /ladder/api-server"
    Then the last response came from the fallback
    And the last response took between 500ms and 1900ms
    And breaker "tmpCircuitBreaker" last failed with "Response took longer than timeout: PT1S"

  Scenario Outline: A metadata response-timeout of <value> ends a hang at 1s
    Given "api-server" hangs
    When I send 1 request to "GET <path>"
    Then the last response has status 504
    And the last response took between 500ms and 1900ms

    Examples:
      | value  | path                    |
      | 1000   | /ladder/metadata-number |
      | "1000" | /ladder/metadata-quoted |

  @trap @rule-metadata-timeout-ignored
  Scenario: A metadata response-timeout of 1s is ignored, and the global 2s applies
    Given "api-server" hangs
    When I send 1 request to "GET /ladder/metadata-with-unit"
    Then the last response has status 504
    And the last response took between 1500ms and 3s

  @trap
  Scenario: A metadata connect-timeout of 1s fails every request
    When I send 3 requests to "GET /ladder/connect-with-unit"
    Then every response has status 500
    And "api-server" received 0 requests
    And the log of "gateway" contains "NumberFormatException"

  @slow
  Scenario Outline: A metadata response-timeout of <value> lifts the global one
    Given "api-server" answers 200 after 3s
    When I send 1 request to "GET <path>"
    Then the last response has status 200

    Examples:
      | value | path                      |
      | 5000  | /ladder/metadata-longer   |
      | -1    | /ladder/metadata-negative |

  @trap @rule-timeout-order
  Scenario: A time limit above one response timeout still cuts the retries short
    This route also sets cancel-running-future: false, which the gateway ignores: no third attempt follows.

    Given route "retries-cut" is configured with a time limit longer than its response timeout
    And "api-server" answers in turn: hang, hang, 200
    When I send 1 request to "GET /ladder/retries-cut"
    And I wait 500ms
    Then the last response has status 504
    And the last request reached the upstream 2 times
    And breaker "retriesCutCB" last failed with "within 1000ms"

  Scenario: A time limit above all attempts together lets the last one succeed
    Given "api-server" answers in turn: hang, hang, 200
    When I send 1 request to "GET /ladder/retries-fit"
    Then the last response has status 200
    And the last request reached the upstream 3 times
    And breaker "retriesFitCB" has 0 failures among 1 call in its window
