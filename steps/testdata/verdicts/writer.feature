Feature: Who wrote a response

  A scenario's tag is its verdict. Each line under its name is part of its explanation, or of one warning.

  Background:
    Given "recommendation-service" is running
    And the gateway is running with:
      """
      spring.webflux.problemdetails.enabled: true
      """
    And route "lost" is added as:
      """
      uri: lb://api-server
      predicates: [Path=/lost]
      filters: [{name: CircuitBreaker, args: {name: lost, fallbackUri: "forward:/missing", statusCodes: [500]}}]
      """
    And route "bare" is added as:
      """
      uri: lb://api-server
      predicates: [Path=/bare]
      filters: [{name: CircuitBreaker, args: {name: bare, statusCodes: [500]}}]
      """
    And route "unsigned" is added as:
      """
      uri: lb://api-server
      predicates: [Path=/unsigned]
      filters:
        - RemoveResponseHeader=X-Breakertest-Mock
        - {name: CircuitBreaker, args: {name: unsigned, fallbackUri: "forward:/fallback/ai", statusCodes: [500]}}
      """

  @passed
  Scenario Outline: <request> gets an error page in <type>
    Given "api-server" answers 500
    And requests carry header "Accept" with value "<type>"
    When I send 2 requests to "<request>"
    Then every response came from the gateway
    And no response came from the fallback

    Examples:
      | request    | type             |
      | GET /lost  | text/html        |
      | GET /lost  | application/json |
      | GET /lost  | application/xml  |
      | HEAD /lost | */*              |
      | GET /bare  | text/html        |
      | GET /bare  | text/plain       |

  @passed
  Scenario: A fallback that cannot write what is accepted gives way to an error page
    Given "ai-service" answers 500
    And requests carry header "Accept" with value "image/png"
    When I send 1 request to "GET /api/ai/chat"
    Then every response came from the gateway

  @passed
  Scenario: A fallback that works is told from those
    Given "ai-service" answers 500
    When I send 20 requests from 4 clients to "GET /api/ai/chat"
    Then every response came from the fallback

  @passed
  Scenario: An error that is passed on is the upstream's, though a filter removes its name
    Given "api-server" answers 503
    When I send 1 request to "GET /unsigned"
    Then every response came from the upstream

  @passed
  Scenario: Another app's own breaker ends its requests
    Given "ai-service" answers 500
    When I send 5 requests to "GET /annotated/retry-unless-open" on "recommendation-service"
    Then the last request was ended by the open breaker

  @passed
  Scenario: The gateway does not see that app fall back
    sees only the first hop

    Given "ai-service" answers 500
    When I send 1 request to "GET /api/recommendations/1"
    Then no response came from the fallback
