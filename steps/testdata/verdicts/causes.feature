Feature: A failure gets the one cause that the evidence shows

  Background:
    Given the gateway is running with profile "traps"

  @failed
  Scenario: A POST meets a fallback that takes only GET
    1 of 1 request did not: 1 × status 405 The fallback /fallback/get-only does not take a POST, and a forward keeps the request's method; map it for POST too.$

    Given "api-server" resets connections
    When I send 1 request to "POST /traps/get-only"
    Then every response has status 503

  @failed
  Scenario: An earlier 405 is not blamed for the upstream's own answer
    1 of 1 request did not: 1 × status 418 $

    Given "api-server" answers in turn: reset, 418
    When I send 1 request to "POST /traps/get-only"
    And I send 1 request to "POST /traps/get-only"
    Then every response has status 200

  @failed
  Scenario: Another exception than the one expected is not blamed on the window
    CircuitBreakerStatusCodeException: 500 INTERNAL_SERVER_ERROR $

    Given "api-server" answers 500
    When I send 1 request to "GET /traps/get-only"
    Then breaker "getOnlyCB" last failed with "within 1000ms"

  @failed
  Scenario: Too few calls keep a breaker closed
    in its window Breaker "getOnlyCB" needs 5 calls before it acts.$

    Given "api-server" answers 500
    When I send 2 requests to "GET /traps/get-only"
    Then breaker "getOnlyCB" is OPEN

  @failed
  Scenario: A status that is not counted keeps a breaker closed
    never opens it [status-not-counted]$

    Given "api-server" answers 500
    When I send 2 requests to "GET /traps/no-status-codes"
    Then breaker "noStatusCodesCB" is OPEN

  @failed
  Scenario: An inner fallback keeps a breaker closed
    [failure-hidden]$

    Given "api-server" resets connections
    When I send 5 requests to "GET /traps/stacked"
    Then breaker "outerCB" is OPEN

  @failed
  Scenario: A trap that no request met is not blamed
    with 0 failures among 5 calls in its window $

    When I send 5 requests to "GET /traps/no-status-codes"
    Then breaker "noStatusCodesCB" is OPEN

  @failed
  Scenario: A latency that is too high names where the time went
    500ms in api-server

    Given "api-server" answers in turn: 200, 200 after 500ms, 200
    When I send 3 requests to "GET /traps/get-only"
    Then max latency is below 20ms

  @inconclusive
  Scenario: An app that does not trace has no span to judge
    No app has sent a span. Turn Micrometer tracing on in "gateway"

    When I send 1 request to "GET /traps/get-only"
    Then every trace has a span of "gateway"

  @passed
  Scenario: A short time at a mock that was never reached is warned of
    nothing shows that the slowest request reached ai-service at all

    When I send 1 request to "GET /traps/get-only"
    Then the slowest request spent at most 1s in "api-server"
    And the slowest request spent at most 1s in "ai-service"
