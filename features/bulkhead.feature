Feature: The bulkhead that nobody configured

  Each breaker in the gateway comes with a bulkhead of 25 concurrent calls. It sits inside the
  breaker, so what it turns away counts as a failure.

  @trap @rule-default-bulkhead
  Scenario: 30 callers at once open the breaker of a healthy service
    Given the gateway is running with profile "traps"
    And "api-server" answers 200 after 1500ms
    When I send 30 requests at once to "GET /traps/default-bulkhead"
    Then exactly 25 responses have status 200
    And exactly 5 requests were ended by the bulkhead
    And breaker "defaultBulkheadCB" last failed with "BulkheadFullException"
    And breaker "defaultBulkheadCB" is OPEN

  Scenario: With no fallback, the caller who is turned away gets 500
    Given the gateway is running with profile "traps"
    And "api-server" answers 200 after 1500ms
    When I send 26 requests at once to "GET /traps/no-fallback"
    Then exactly 25 responses have status 200
    And exactly 1 response has status 500

  Scenario: A bulkhead instance with the breaker's name raises the limit
    Given the gateway is running with profile "traps"
    And "api-server" answers 200 after 500ms
    When I send 30 requests at once to "GET /traps/wide-bulkhead"
    Then every response has status 200

  Scenario: The shipped config raises it for every breaker
    Given the gateway is running
    And "ai-service" answers 200 after 500ms
    When I send 100 requests at once to "GET /api/ai/chat"
    Then every response has status 200
    And metric 'resilience4j_bulkhead_max_allowed_concurrent_calls{name="aiCB"}' is 10000
