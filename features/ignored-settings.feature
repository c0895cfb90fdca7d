Feature: Settings that don't do what they say

  Spring logs nothing about any of these. Each breaker in the first rule is meant to open at 20%.

  Rule: A setting reaches a breaker only by its exact key and name

    Background:
      Given the gateway is running with profile "traps"
      And "api-server" answers in turn: 4 x 200, 500

    Scenario: Spelt correctly, a threshold of 20% opens the breaker at 1 of 5
      When I send 5 requests to "GET /traps/strict"
      Then breaker "strictCB" is OPEN

    @trap @rule-ignored-key
    Scenario: failure-rate-treshold is ignored
      When I send 5 requests to "GET /traps/misspelt-key"
      Then breaker "misspeltKeyCB" has a failure rate of 20%
      And breaker "misspeltKeyCB" is CLOSED

    @trap @rule-unused-instance
    Scenario: The instance paymentsCB sits idle while the filter's paymentCB takes the defaults
      When I send 5 requests to "GET /traps/misspelt-name"
      Then breaker "paymentCB" has a failure rate of 20%
      And breaker "paymentCB" is CLOSED
      And breaker "paymentsCB" has 0 failures among 0 calls in its window

    @boot3 @rule-config-inheritance
    Scenario: On Boot 3, a named config inherits the default's minimum of 5 calls
      When I send 5 requests to "GET /traps/orphan-config"
      Then breaker "orphanConfigCB" is OPEN

    @boot4 @trap @rule-config-inheritance
    Scenario: On Boot 4, the same config falls back to the library's minimum of 100 calls
      When I send 99 requests to "GET /traps/orphan-config"
      Then breaker "orphanConfigCB" is CLOSED
      When I send 1 request to "GET /traps/orphan-config"
      Then breaker "orphanConfigCB" is OPEN

    Scenario: With base-config: default, a named config inherits on both lines
      When I send 5 requests to "GET /traps/chained-config"
      Then breaker "chainedConfigCB" is OPEN

    @trap @rule-ignored-key
    Scenario: Routes that are indented beside gateway don't exist
      When I send 1 request to "GET /traps/misplaced"
      Then the last response has status 404
      And "api-server" received 0 requests

  Rule: A bare number is milliseconds

    @trap @rule-bare-duration
    Scenario: wait-duration-in-open-state: 10 keeps a breaker open for 10ms
      Given the gateway is running with profile "traps"
      And "api-server" answers 500
      When I send 5 requests to "GET /traps/bare-wait"
      And I wait 100ms
      And I send 1 request to "GET /traps/bare-wait"
      Then "api-server" received 1 request
      And breaker "bareWaitCB" went CLOSED, OPEN, HALF_OPEN

  Rule: The prefix spring.cloud.gateway moved to spring.cloud.gateway.server.webflux

    Background:
      Given the gateway is running with:
        """
        spring.cloud.gateway.httpclient.response-timeout: 1s
        """
      And "ai-service" answers 200 after 2s

    @slow @boot3
    Scenario: On Boot 3, a response timeout under the old prefix still applies
      When I send 1 request to "GET /api/ai/chat"
      Then breaker "aiCB" last failed with "Response took longer than timeout: PT1S"

    @slow @boot4 @trap @rule-ignored-key
    Scenario: On Boot 4, a response timeout under the old prefix is ignored
      When I send 1 request to "GET /api/ai/chat"
      Then the last response has status 200
