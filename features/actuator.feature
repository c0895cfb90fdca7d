Feature: The actuator agrees with what clients see

  Scenario Outline: The route <route> has the breaker <breaker> and a time limit of <limit>
    Given the gateway is running
    Then the gateway has route "<route>" with breaker "<breaker>"
    And route "<route>" is configured with a time limit of <limit>
    And route "<route>" is configured with a slow-call threshold of 5s
    And breaker "<breaker>" reports health UP

    Examples:
      | route           | breaker     | limit |
      | users           | userCB      | 5s    |
      | places          | placeCB     | 3s    |
      | recommendations | recCB       | 10s   |
      | ai              | aiCB        | 30s   |
      | seoul-data      | seoulDataCB | 5s    |

  Scenario: The shipped config is sound
    Given the gateway is running
    Then the config has no lint warnings

  @rule-missing-instance
  Scenario: placeCB has no instance, so it opens as configs.default says
    Given the gateway is running
    And "place-service" answers 500
    When I send 5 requests to "GET /api/places/1"
    Then breaker "placeCB" is OPEN
    And the config has the lint finding "missing-instance"

  Scenario: Breaker counts and Prometheus match the responses
    Given the gateway is running
    And "user-service" answers in turn: 3 x 200, 500
    When I send 10 requests to "GET /api/users/1"
    Then the statuses were 3 x 200, 7 x 503
    And breaker "userCB" has 3 failures among 6 calls in its window
    And breaker "userCB" has rejected 4 calls
    And metric 'resilience4j_circuitbreaker_calls_seconds_count{name="userCB",kind="successful"}' rose by 3
    And metric 'resilience4j_circuitbreaker_calls_seconds_count{name="userCB",kind="failed"}' rose by 3
    And metric 'resilience4j_circuitbreaker_not_permitted_calls_total{name="userCB"}' rose by 4
    And metric 'resilience4j_circuitbreaker_state{name="userCB",state="open"}' is 1
    And metric 'resilience4j_circuitbreaker_failure_rate{name="userCB"}' is 50
    And metric 'spring_cloud_gateway_requests_seconds_count{routeId="users",httpStatusCode="200"}' rose by 3
    And metric 'spring_cloud_gateway_requests_seconds_count{routeId="users",httpStatusCode="503"}' rose by 7

  Scenario: An open breaker shows in its own health, and the gateway stays UP
    Given the gateway is running
    And "user-service" is down
    When I send 5 requests to "GET /api/users/1"
    Then breaker "userCB" reports health CIRCUIT_OPEN
    And the gateway reports health UP

  @trap
  Scenario: The time limiter's own metrics stay at zero while it ends calls
    Given the gateway is running with profile "quick"
    And "place-service" hangs
    When I send 1 request to "GET /api/places/1"
    Then the last request was ended by the time limiter
    And metric 'resilience4j_timelimiter_calls_total{name="placeCB"}' is 0
