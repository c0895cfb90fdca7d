Feature: Slow calls

  A breaker also opens when 80% of its calls are slow, whether or not they succeed. In the quick
  profile a call is slow after 1s; aiCB's time limit is 3s and userCB's is 1s.

  Background:
    Given the gateway is running with profile "quick"

  Scenario Outline: <slow> slow successes of 5 leave aiCB <state>
    Given "ai-service" answers in turn: <slow> x 200 after 1200ms, 200
    When I send 5 requests at once to "GET /api/ai/chat"
    Then every response has status 200
    And breaker "aiCB" has <slow> slow calls in its window
    And breaker "aiCB" has a failure rate of 0%
    And breaker "aiCB" is <state>

    Examples:
      | slow | state  |
      | 3    | CLOSED |
      | 4    | OPEN   |

  Scenario: 7 slow successes of 9 are just short of opening recCB
    Given "recommendation-service" answers in turn: 200, 200, 200 after 1200ms
    When I send 9 requests at once to "GET /api/recommendations/1"
    Then breaker "recCB" has 7 slow calls in its window
    And breaker "recCB" is CLOSED

  @trap @rule-slow-call-unreachable
  Scenario: A time limit at the slow threshold leaves no call slow, though its timeouts are failures
    Given route "users" is configured with a time limit equal to its slow-call threshold
    And "user-service" hangs
    When I send 5 requests at once to "GET /api/users/1"
    Then every request was ended by the time limiter
    And breaker "userCB" has 0 slow calls in its window
    And breaker "userCB" has 5 failures among 5 calls in its window

  @trap
  Scenario: A body that trickles past the time limit is a fast success
    Given "user-service" answers 200 with a body trickled over 2s
    When I send 5 requests at once to "GET /api/users/1"
    Then every response has status 200
    And every response took more than 1s
    And breaker "userCB" has 0 slow calls in its window
    And breaker "userCB" has 0 failures among 5 calls in its window
