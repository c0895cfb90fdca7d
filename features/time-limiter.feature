@headline
Feature: timelimiter > httpclient timeout

  The gateway's httpclient.response-timeout is 2s. A breaker brings a second clock, its time
  limiter, which is 1s unless it is set. The shorter clock wins, so set the limiter above the timeout.

  Background:
    Given the gateway is running with profile "ladder"

  Scenario: With no breaker, only the response timeout applies
    Given "api-server" answers in turn: 200 after 1500ms, hang
    When I send 1 request to "GET /ladder/no-breaker"
    Then the last response has status 200
    When I send 1 request to "GET /ladder/no-breaker"
    Then the last response has status 504
    And the last response took between 1500ms and 3s
    And the last request was ended by the response timeout

  @trap @rule-default-time-limit @rule-timeout-order
  Scenario: A breaker with no time limiter set cuts the same answer off at 1s
    Given "api-server" answers 200 after 1500ms
    When I send 1 request to "GET /ladder/default-limit"
    Then the last response has status 504
    And the last response took between 500ms and 1500ms
    And the last request was ended by the time limiter
    And breaker "defaultLimitCB" last failed with "within 1000ms"

  Scenario: With a 10s time limiter, the response timeout applies again
    Given route "long-limit" is configured with a time limit longer than its response timeout
    And "api-server" answers in turn: 200 after 1500ms, hang
    When I send 1 request to "GET /ladder/long-limit"
    Then the last response has status 200
    When I send 1 request to "GET /ladder/long-limit"
    Then the last response has status 504
    And the last response took between 1500ms and 3s
    And the last request was ended by the response timeout
    And breaker "longLimitCB" last failed with "Response took longer than timeout: PT2S"
