@slow
Feature: A trace through two apps

  The gateway sends its spans as Zipkin's JSON, and recommendation-service as OTLP.

  Scenario: A service's fallback answers 200, and the trace shows the 2s that it waited first
    Given the gateway is running with profile "tracing"
    And "recommendation-service" is running with profile "tracing"
    And "ai-service" hangs
    When I send 1 request to "GET /api/recommendations/1"
    Then the last response has status 200
    And every trace has a span of "recommendation-service"
    And every trace has a span of "place-service"
    And the slowest request spent at least 1500ms in "recommendation-service"
    And the slowest request spent at least 1s in "ai-service"
    And the slowest request spent at most 1s in "place-service"
