Feature: Timeouts and server-sent events

  The time limiter and the response timeout both stop their clocks when the headers arrive. The route
  default-limit has a time limit of 1s, and api-server a response timeout of 1s.

  Background:
    Given the gateway is running with profile "ladder"

  Scenario Outline: A stream outlasts <timeout>
    Given "api-server" streams 20 events 100ms apart
    When I send 3 requests at once to "GET /ladder/<route>"
    Then every stream completed
    And max time to first byte is below 900ms
    And every response took more than 1800ms

    Examples:
      | timeout              | route         |
      | the time limit       | default-limit |
      | the response timeout | api-server    |

  @trap
  Scenario Outline: Nothing ends a stream that stalls, not even <timeout>, and the breaker books a success
    Given "api-server" streams 20 events 10ms apart and stalls after 10
    And clients hang up after 3s
    When I send 1 request to "GET /ladder/<route>"
    Then no stream completed
    And every request was ended by the client
    And breaker "<breaker>" has 0 failures among 1 call in its window

    Examples:
      | timeout              | route         | breaker           |
      | the time limit       | default-limit | defaultLimitCB    |
      | the response timeout | api-server    | tmpCircuitBreaker |

  Scenario Outline: A stream that is slow to begin is ended by <ender>
    Given "api-server" streams 20 events 100ms apart, the first after 5s
    When I send 1 request to "GET /ladder/<route>"
    Then no stream completed
    And every request was ended by <ender>

    Examples:
      | ender                | route         |
      | the time limiter     | default-limit |
      | the response timeout | api-server    |
