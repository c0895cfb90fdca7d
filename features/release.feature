@slow @load
Feature: Before a release

  These get the JVM's own defaults, and a warm-up that waits for latency to settle.

  Scenario: Release load
    With other seeds, two of these rare failures can fall into aiCB's window of 5 calls, and open it for 30s.

    Given users from "users.csv"
    And each user first sends "POST /login" and keeps JSON "token"
    And requests carry header "Authorization" with value "Bearer {token}"
    And the random seed is 1
    And "ai-service" answers 500 with a chance of 0.5%
    And the traffic mix is:
      | share | request             |
      | 80%   | GET /api/users/{id} |
      | 20%   | POST /api/ai/chat   |
    When I send the mix in stages:
      | to rate | over |
      | 200     | 10s  |
      | 200     | 1m   |
      | 800     | 5s   |
    Then the mix meets:
      | request             | p95   | failed | per second |
      | GET /api/users/{id} | 100ms | 1%     | 150        |
      | all                 | 500ms | 2%     |            |
    And at most 2% of requests failed

  @trap @rule-default-bulkhead
  Scenario: With answers of 100ms, the default bulkhead of 25 calls caps a route near 250 a second
    Given the gateway is running with profile "traps"
    And "api-server" answers 200 after 100ms
    When I raise the rate to "GET /traps/retry-inside" until p99 is above 1s
    Then the rate reached is at least 100 per second
    And the rate reached is at most 260 per second
