@headline
Feature: aiCB protects the AI service

  aiCB looks at the last 5 calls and opens when 40% or more of them failed.
  It decides nothing until it has seen 5 calls.

  Background:
    Given the gateway is running

  Scenario: aiCB opens after 2 of 5 failures
    Given "ai-service" answers in turn: 200, 200, 200, 500, 500
    When I send 4 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is CLOSED
    When I send 1 request to "GET /api/ai/chat"
    Then breaker "aiCB" is OPEN
    And breaker "aiCB" has 2 failures among 5 calls in its window
    When I send 200 requests per second for 2s to "GET /api/ai/chat"
    Then every response has status 503
    And every response has JSON "error" equal to "AI Service Unavailable"
    And "ai-service" received 0 requests
    And p99 latency is below 250ms

  Scenario: aiCB stays closed after 1 of 5 failures
    Given "ai-service" answers in turn: 200, 200, 200, 200, 500
    When I send 5 requests to "GET /api/ai/chat"
    Then the statuses were 4 x 200, 503
    And breaker "aiCB" is CLOSED
    And breaker "aiCB" has a failure rate of 20%

  Scenario: Two failures alone leave aiCB closed, because it needs five calls
    Given "ai-service" answers 500
    When I send 2 requests to "GET /api/ai/chat"
    Then breaker "aiCB" has 2 failures among 2 calls in its window
    And breaker "aiCB" is CLOSED

  Scenario: aiCB opens on a success, if that is the fifth call
    Given "ai-service" answers in turn: 500, 500, 200
    When I send 4 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is CLOSED
    When I send 1 request to "GET /api/ai/chat"
    Then the last response has status 200
    And breaker "aiCB" is OPEN
