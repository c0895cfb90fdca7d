Feature: A godog suite beside the built-in steps

  Scenario: A company's chats fall back, and aiCB opens
    Given I work for "Acme"
    When the assistant fails 5 chats
    Then my company got these statuses:
      | status | times |
      | 503    | 5     |
    And "ai-service" received 5 requests
    And breaker "aiCB" is OPEN
