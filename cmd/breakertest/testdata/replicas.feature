Feature: Two replicas behind a proxy that takes them in turn
  Which of them is next is not known, so no scenario depends on it.

  Scenario: Both open
    Given "ai-service" answers 500
    When I send 14 requests to "GET /api/ai/chat"
    Then breaker "aiCB" went CLOSED, OPEN
    And breaker "aiCB" has rejected 2 calls on every replica
    And breaker "aiCB" has rejected 4 calls summed over the replicas
    And breaker "aiCB" reports health CIRCUIT_OPEN
    And breaker "aiCB" last failed with "500"
    And metric 'resilience4j_circuitbreaker_not_permitted_calls_total{name="aiCB"}' rose by 4 summed over the replicas
    And exactly 4 requests were ended by the open breaker
    And the gateway has route "ai" with breaker "aiCB"
    And breaker "aiCB" behaved as configured

  Scenario: One opens
    Given "ai-service" answers in turn: 500, 200, 500, 200, 500, 200, 500, 200, 500, 200, 200, 200, 200
    When I send 16 requests to "GET /api/ai/chat"
    Then breaker "aiCB" becomes OPEN within 30s on any replica
    And breaker "aiCB" stays CLOSED for 200ms on any replica
    And breaker "aiCB" has 5 failures among 10 calls in its window summed over the replicas
    And exactly 3 requests were ended by the open breaker
    And "ai-service" received 13 requests
    And breaker "aiCB" behaved as configured on every replica

  Scenario: Both are reset
    When I send 44 requests to "GET /api/ai/chat"
    Then every response has status 200
    And breaker "aiCB" went CLOSED

  @untrue
  Scenario: One that is open does not pass for both
    Given "ai-service" answers 500
    When I send 9 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is OPEN on any replica
    And breaker "aiCB" is OPEN

  @untrue
  Scenario: Five failures in all open neither
    Given "ai-service" answers 500
    When I send 5 requests to "GET /api/ai/chat"
    Then breaker "aiCB" behaved as configured
    And breaker "aiCB" is OPEN on any replica

  @untrue
  Scenario: The second replica's threshold is not that of the files
    Given "ai-service" answers in turn: 6 x 200, 4 x 500
    When I send 10 requests to "GET /api/ai/chat"
    Then breaker "aiCB" behaved as configured on replica 1
    And breaker "aiCB" behaved as configured
