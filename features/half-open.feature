Feature: How a breaker recovers

  After its wait, an open breaker lets a few probes through. It judges them together, by the same
  thresholds that opened it. The quick profile shortens every wait to 1s.

  Rule: Probes decide by their rate

    Background:
      Given the gateway is running with profile "quick"

    Scenario Outline: <breaker> admits <probes> of 10 callers as probes, and closes when they succeed
      Given "<service>" answers in turn: 5 x 500, 200 after 400ms
      And I send 5 requests to "GET <path>"
      When I wait out the open state of "<breaker>"
      And I send 10 requests at once to "GET <path>"
      Then exactly <probes> responses have status 200
      And "<service>" received <probes> requests
      And breaker "<breaker>" went CLOSED, OPEN, HALF_OPEN, CLOSED
      And breaker "<breaker>" has 0 failures among 0 calls in its window

      Examples:
        | breaker     | service                | path                   | probes |
        | userCB      | user-service           | /api/users/1           | 3      |
        | placeCB     | place-service          | /api/places/1          | 3      |
        | recCB       | recommendation-service | /api/recommendations/1 | 2      |
        | aiCB        | ai-service             | /api/ai/chat           | 1      |
        | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  | 3      |

    Scenario Outline: Probes of <probes> leave <breaker> <state>, and only the last one decides
      Given "<service>" answers in turn: 5 x 500, <probes>
      And I send 5 requests to "GET <path>"
      When I wait out the open state of "<breaker>"
      And I send <before> requests to "GET <path>"
      Then breaker "<breaker>" is HALF_OPEN
      When I send 1 request to "GET <path>"
      Then breaker "<breaker>" went CLOSED, OPEN, HALF_OPEN, <state>

      Examples:
        | breaker | service                | path                   | probes        | before | state  |
        | userCB  | user-service           | /api/users/1           | 500, 200, 200 | 2      | CLOSED |
        | userCB  | user-service           | /api/users/1           | 500, 500, 200 | 2      | OPEN   |
        | recCB   | recommendation-service | /api/recommendations/1 | 500, 200      | 1      | OPEN   |

    Scenario: A failed probe starts the wait again
      Given "ai-service" answers in turn: 6 x 500, 200
      And I send 5 requests to "GET /api/ai/chat"
      When I wait out the open state of "aiCB"
      And I send 2 requests to "GET /api/ai/chat"
      Then "ai-service" received 1 request
      And the last request was ended by the open breaker
      When I wait out the open state of "aiCB"
      And I send 1 request to "GET /api/ai/chat"
      Then breaker "aiCB" went CLOSED, OPEN, HALF_OPEN, OPEN, HALF_OPEN, CLOSED
      And breaker "aiCB" behaved as configured

    Scenario: A probe that succeeds slowly reopens the breaker
      Given "ai-service" answers in turn: 5 x 500, 200 after 1200ms
      And I send 5 requests to "GET /api/ai/chat"
      When I wait out the open state of "aiCB"
      And I send 1 request to "GET /api/ai/chat"
      Then the last response has status 200
      And breaker "aiCB" went CLOSED, OPEN, HALF_OPEN, OPEN

    Scenario: With no traffic, a breaker stays OPEN after its wait
      Given "user-service" answers 500
      When I send 5 requests to "GET /api/users/1"
      Then breaker "userCB" stays OPEN for 1500ms
      When I send 1 request to "GET /api/users/1"
      Then breaker "userCB" is HALF_OPEN
      And breaker "userCB" reports health CIRCUIT_HALF_OPEN

  Rule: automatic-transition-from-open-to-half-open-enabled needs no request

    Background:
      Given the gateway is running with profile "traps"

    Scenario: A timer makes the breaker HALF_OPEN
      Given "api-server" answers 500
      When I send 5 requests to "GET /traps/automatic"
      Then breaker "automaticCB" becomes HALF_OPEN within 3s
      And breaker "automaticCB" went CLOSED, OPEN, HALF_OPEN

    @trap
    Scenario: A call from before the outage is taken for a probe, and closes the breaker
      Given "api-server" answers in turn: 200 after 2s, 500 after 300ms
      When I send 6 requests at once to "GET /traps/automatic"
      Then exactly 5 responses have status 503
      And breaker "automaticCB" went CLOSED, OPEN, HALF_OPEN, CLOSED
