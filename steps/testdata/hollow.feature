Feature: Passes that prove little

  Rule: Faults of a scenario's own

    Scenario: no assertion
      When I send 1 request to "GET /api/ai/chat"

    Scenario: mistyped path
      Given "ai-service" on "/api/ia/**" answers 500
      When I send 5 requests to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED
      And "ai-service" received 5 requests

    Scenario: wrong mock
      Given "user-service" hangs
      When I send 5 requests to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED

    Scenario: no traffic
      Given "ai-service" answers 500
      Then breaker "aiCB" is CLOSED

    Scenario: meant to be missed
      Given "ai-service" on "/admin/**" answers 500
      When I send 1 request to "GET /api/ai/chat"
      Then "ai-service" on "/admin/**" received 0 requests

    Scenario: met on an escaped path
      Given "ai-service" on "/api/ai/서/**" answers 500
      When I send 1 request to "GET /api/ai/%EC%84%9C"
      Then breaker "aiCB" has 1 failure among 1 call in its window
      And "ai-service" received "GET /api/ai/서"

  Rule: Faults in a Background

    Background:
      Given "ai-service" on "/api/ai/bad" answers 500
      And "ai-service" on "/api/ai/slow" hangs

    Scenario: one is met
      When I send 1 request to "GET /api/ai/bad"
      Then every response came from the fallback

    Scenario: neither is met
      When I send 1 request to "GET /api/ai/good"
      Then every response has status 200
