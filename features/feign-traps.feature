@slow
Feature: Traps in Feign's breakers

  two-layers.feature shows the repaired service. Each trap here needs one of its own.

  Rule: Without a CircuitBreakerNameResolver, breakers are named after methods

    Background:
      Given the gateway is running
      And "recommendation-service" is running with profile "default-names"

    @trap @rule-unused-instance
    Scenario: instances.place-service is a decoy, and each method has a breaker with library defaults
      Given "place-service" answers 500
      When I send 20 requests to "GET /api/recommendations/places/1"
      Then every response has JSON "kind" equal to "empty"
      And breaker "PlaceServiceClientgetPlaceLong" on "recommendation-service" has 20 failures among 20 calls in its window
      And breaker "PlaceServiceClientgetPlaceLong" on "recommendation-service" is CLOSED
      And breaker "PlaceServiceClientgetPlacesList" on "recommendation-service" has 0 failures among 0 calls in its window
      And breaker "place-service" on "recommendation-service" has 0 failures among 0 calls in its window

    @trap @rule-default-time-limit
    Scenario: The 2s time limit of ai-service is ignored, and the call dies at 1s
      Given "ai-service" answers 200 after 1500ms
      When I send 1 request to "GET /api/recommendations/1"
      Then the last response has JSON "recommendation.kind" equal to "basic"
      And breaker "AiServiceClientrecommend" on "recommendation-service" last failed with "TimeoutException"

  Rule: The inner time limit has to be shorter than the outer

    @trap
    Scenario: With both at 10s, the gateway gives up before the inner fallback can answer
      Given the gateway is running
      And "recommendation-service" is running with:
        """
        resilience4j.timelimiter.instances.ai-service.timeout-duration: 10s
        """
      And "place-service" answers 200 after 300ms
      And "ai-service" hangs
      When I send 1 request to "GET /api/recommendations/1"
      Then the last response has JSON "error" equal to "Recommendation Service Unavailable"
      And breaker "recCB" last failed with "within 10000ms"

  Rule: feign.circuitbreaker.enabled is a dead key

    @trap @rule-ignored-key
    Scenario: There is no inner breaker and no inner fallback
      Given the gateway is running
      And "recommendation-service" is running with profile "dead-key"
      And "ai-service" answers 500
      When I send 5 requests to "GET /api/recommendations/1"
      Then every response has JSON "error" equal to "Recommendation Service Unavailable"
      And breaker "ai-service" on "recommendation-service" has 0 failures among 0 calls in its window
      And breaker "recCB" is OPEN
      And the log of "recommendation-service" contains "FeignException"
