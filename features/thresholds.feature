Feature: When each breaker opens

  A breaker opens when its failure rate reaches the threshold: equal is enough. The rate is taken
  over the calls in the window, once there are 5 of them, so a breaker that has just started or
  closed opens sooner than "5 of 10" suggests.

  Background:
    Given the gateway is running

  Scenario Outline: From an empty window, <breaker> opens at <failures> of <calls>
    Given "<service>" answers in turn: <answers>
    When I send <before> requests to "GET <path>"
    Then breaker "<breaker>" is CLOSED
    When I send 1 request to "GET <path>"
    Then breaker "<breaker>" is OPEN
    And breaker "<breaker>" has <failures> failures among <calls> calls in its window

    Examples: Nothing but failures
      | breaker     | service                | path                   | answers | before | failures | calls |
      | userCB      | user-service           | /api/users/1           | 500     | 4      | 5        | 5     |
      | placeCB     | place-service          | /api/places/1          | 500     | 4      | 5        | 5     |
      | recCB       | recommendation-service | /api/recommendations/1 | 500     | 4      | 5        | 5     |
      | aiCB        | ai-service             | /api/ai/chat           | 500     | 4      | 5        | 5     |
      | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 500     | 4      | 5        | 5     |

    Examples: Exactly at the threshold
      | breaker     | service                | path                   | answers      | before | failures | calls |
      | userCB      | user-service           | /api/users/1           | 3 x 200, 500 | 5      | 3        | 6     |
      | userCB      | user-service           | /api/users/1           | 5 x 200, 500 | 9      | 5        | 10    |
      | placeCB     | place-service          | /api/places/1          | 5 x 200, 500 | 9      | 5        | 10    |
      | recCB       | recommendation-service | /api/recommendations/1 | 5 x 200, 500 | 9      | 5        | 10    |
      | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 2 x 200, 500 | 4      | 3        | 5     |
      | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 4 x 200, 500 | 9      | 6        | 10    |

  Scenario Outline: From a full window, <breaker> opens at <failures> of the last <window>
    When I send 15 requests to "GET <path>"
    Then breaker "<breaker>" has 0 failures among <window> calls in its window
    Given "<service>" answers 500
    When I send <before> requests to "GET <path>"
    Then breaker "<breaker>" is CLOSED
    When I send 1 request to "GET <path>"
    Then breaker "<breaker>" is OPEN
    And breaker "<breaker>" has <failures> failures among <window> calls in its window

    Examples:
      | breaker     | service                | path                   | before | failures | window |
      | userCB      | user-service           | /api/users/1           | 4      | 5        | 10     |
      | placeCB     | place-service          | /api/places/1          | 4      | 5        | 10     |
      | recCB       | recommendation-service | /api/recommendations/1 | 4      | 5        | 10     |
      | aiCB        | ai-service             | /api/ai/chat           | 1      | 2        | 5      |
      | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 5      | 6        | 10     |

  Scenario: Failures that have slid out of the window are forgotten
    Given "ai-service" answers in turn: 500, 4 x 200, 500, 4 x 200, 500
    When I send 11 requests to "GET /api/ai/chat"
    Then exactly 3 responses have status 503
    And breaker "aiCB" has 1 failure among 5 calls in its window
    And breaker "aiCB" is CLOSED
    And breaker "aiCB" behaved as configured
