@slow
Feature: The real waits and limits

  Other features shorten these with the quick profile. Here each is sat through once.
  The 30s time limit of aiCB is in outage.feature.

  Background:
    Given the gateway is running

  Scenario: The breakers stay open for 10s, 10s, 15s, 20s and 30s
    They open together and share one clock. Each is tried 2s before its wait ends and 1s after.

    Given "user-service" answers in turn: 5 x 500, 200
    And "place-service" answers in turn: 5 x 500, 200
    And "recommendation-service" answers in turn: 5 x 500, 200
    And "seoul-data-service" answers in turn: 5 x 500, 200
    And "ai-service" answers in turn: 5 x 500, 200
    And I send 25 requests to the targets in "../targets/every-route.txt"

    When I wait 8s
    And I send 5 requests to the targets in "../targets/every-route.txt"
    Then every request was ended by the open breaker
    When I wait 3s
    And I send 5 requests to the targets in "../targets/every-route.txt"
    Then the statuses were 200, 200, 503, 503, 503

    When I wait 2s
    And I send 1 request to "GET /api/recommendations/1"
    Then breaker "recCB" is OPEN
    When I wait 3s
    And I send 1 request to "GET /api/recommendations/1"
    Then breaker "recCB" is HALF_OPEN

    When I wait 2s
    And I send 1 request to "GET /api/seoul-data/parks"
    Then breaker "seoulDataCB" is OPEN
    When I wait 3s
    And I send 1 request to "GET /api/seoul-data/parks"
    Then breaker "seoulDataCB" is HALF_OPEN

    When I wait 6500ms
    And I send 1 request to "GET /api/ai/chat"
    Then breaker "aiCB" is OPEN
    When I wait 3s
    And I send 1 request to "GET /api/ai/chat"
    Then breaker "aiCB" went CLOSED, OPEN, HALF_OPEN, CLOSED

  Scenario Outline: <breaker> gives up after <limit>
    Given "<service>" hangs
    When I send 1 request to "GET <path>"
    Then the last response came from the fallback
    And the last response took between <earliest> and <latest>
    And breaker "<breaker>" last failed with "within <millis>ms"

    Examples:
      | breaker     | service                | path                   | limit | earliest | latest | millis |
      | userCB      | user-service           | /api/users/1           | 5s    | 4s       | 7s     | 5000   |
      | placeCB     | place-service          | /api/places/1          | 3s    | 2s       | 5s     | 3000   |
      | recCB       | recommendation-service | /api/recommendations/1 | 10s   | 9s       | 12s    | 10000  |
      | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 5s    | 4s       | 7s     | 5000   |

  Scenario: A call is slow once it has taken more than 5s
    Given "ai-service" answers in turn: 4 x 200 after 5200ms, 200 after 4200ms
    When I send 5 requests at once to "GET /api/ai/chat"
    Then every response has status 200
    And breaker "aiCB" has 4 slow calls in its window
    And breaker "aiCB" is OPEN
