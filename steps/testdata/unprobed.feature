Feature: A gateway without the probe

  Scenario: its actuator shows the breaker
    Given "ai-service" answers in turn: 200, 200, 200, 500, 500
    When I send 7 requests to "GET /api/ai/chat"
    Then breaker "aiCB" went CLOSED, OPEN
    And exactly 2 requests were ended by the open breaker
    And breaker "aiCB" behaved as configured
    And the gateway has route "ai" with breaker "aiCB"

  @untrue
  Scenario: it is not fenced in
    Then the gateway is fenced in
