Feature: Count windows, time windows and the minimum number of calls

  Background:
    Given the gateway is running with profile "traps"
    And "api-server" answers 500

  Scenario: A time window of 3s forgets old failures and opens on recent ones
    When I send 4 requests to "GET /traps/time-window"
    Then breaker "timeWindowCB" has 4 failures among 4 calls in its window
    When I wait 3100ms
    And I send 4 requests to "GET /traps/time-window"
    Then breaker "timeWindowCB" is CLOSED
    When I send 1 request to "GET /traps/time-window"
    Then breaker "timeWindowCB" is OPEN

  @trap @rule-minimum-calls
  Scenario: A count window of 10 cuts a minimum of 100 down to 10
    When I send 9 requests to "GET /traps/count-minimum"
    Then breaker "countMinimumCB" is CLOSED
    When I send 1 request to "GET /traps/count-minimum"
    Then breaker "countMinimumCB" is OPEN

  @trap @rule-minimum-calls
  Scenario: A time window keeps a minimum of 100, so 99 failures in a row leave it closed
    When I send 99 requests to "GET /traps/time-minimum"
    Then breaker "timeMinimumCB" has 99 failures among 99 calls in its window
    And breaker "timeMinimumCB" is CLOSED
    When I send 1 request to "GET /traps/time-minimum"
    Then breaker "timeMinimumCB" is OPEN
