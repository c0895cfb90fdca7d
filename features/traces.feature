Feature: Where the time went

  With the profile tracing, the apps send their spans to the harness. Click a request in the report
  to see them beside the breaker's decision and each attempt at a mock.

  Background:
    Given the gateway is running with profile "ladder,tracing"

  @trap
  Scenario: A 1.5s answer under a 2s response timeout is cut at 1s, and the trace shows it
    Given "api-server" answers 200 after 1500ms
    When I send 1 request to "GET /ladder/default-limit"
    Then the last request was ended by the time limiter
    And every trace has a span of "gateway"
    And every trace has a span of "api-server"
    And the slowest request spent at least 900ms in "gateway"
    And the slowest request spent at least 500ms in "api-server"
    And the slowest request spent at most 1450ms in "api-server"

  Scenario: With a 10s time limit, the trace has the whole answer
    Given "api-server" answers in turn: 200, 200 after 1500ms, 200
    When I send 3 requests to "GET /ladder/long-limit"
    Then every response has status 200
    And the slowest request spent at least 1500ms in "api-server"

  Scenario: The time of retries adds up
    Given "api-server" answers in turn: 500 after 200ms, 500 after 200ms, 200 after 200ms
    When I send 1 request to "GET /ladder/retries-fit"
    Then every request reached the upstream 3 times
    And the slowest request spent at least 600ms in "api-server"
