Feature: Steps of our own

  Scenario: A flapping service opens aiCB, and each fallback says when it ran
    Given "ai-service" flaps 3 times
    When I send 6 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is past its threshold
    And every fallback has a timestamp
