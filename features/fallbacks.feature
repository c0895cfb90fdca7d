Feature: Fallbacks

  A fallback is an internal forward. It runs on every error in every state, so its answer doesn't
  show that the breaker is open.

  Rule: Each route has a fallback of its own

    Background:
      Given the gateway is running

    Scenario Outline: <path> falls back while closed, and spares the service once open
      Given "<service>" answers 500
      When I send 5 requests to "GET <path>"
      Then every response has status 503
      And every response has JSON "error" equal to "<error>"
      And "<service>" received 5 requests
      When I send 10 requests to "GET <path>"
      Then every request was ended by the open breaker
      And every response has status 503
      And every response has JSON "error" equal to "<error>"
      And every response has JSON "timestamp"
      And every response has a body containing "<korean> 서비스를 지금 이용할 수 없습니다"
      And "<service>" received 0 requests

      Examples:
        | path                   | service                | error                              | korean      |
        | /api/users/1           | user-service           | User Service Unavailable           | 사용자      |
        | /api/places/1          | place-service          | Place Service Unavailable          | 장소        |
        | /api/recommendations/1 | recommendation-service | Recommendation Service Unavailable | 추천        |
        | /api/ai/chat           | ai-service             | AI Service Unavailable             | AI          |
        | /api/seoul-data/parks  | seoul-data-service     | Seoul Data Service Unavailable     | 서울 데이터 |

    Scenario: A POST gets the fallback too, although the service has already seen it
      Given "ai-service" answers 500
      And requests carry header "Content-Type" with value "application/json"
      And requests carry body:
        """
        {"question": "Where can I walk tonight?"}
        """
      When I send 1 request to "POST /api/ai/chat"
      Then the last response has JSON "error" equal to "AI Service Unavailable"
      And "ai-service" received a body containing "walk tonight"

  Rule: A fallback that is missing, or takes only GET, leaves the client with Spring's own error

    Background:
      Given the gateway is running with profile "traps"

    @trap
    Scenario: A @GetMapping fallback answers a POST with 405
      Given "api-server" answers 500
      When I send 1 request to "GET /traps/get-only"
      Then the last response has status 503
      When I send 1 request to "POST /traps/get-only"
      Then the last response has status 405

    Scenario Outline: With no fallback, the client gets <status> when the service <fault>
      Given "api-server" <fault>
      When I send 1 request to "GET /traps/no-fallback"
      Then the last response has status <status>
      And the last response came from the gateway
      And breaker "noFallbackCB" last failed with "<error>"

      Examples:
        | fault          | status | error                             |
        | answers 503    | 500    | CircuitBreakerStatusCodeException |
        | is down        | 500    | Connection refused                |
        | is unreachable | 500    | ConnectTimeoutException           |
        | answers empty  | 500    | PrematureCloseException           |

    Scenario: With no fallback, an open breaker answers 503
      Given "api-server" is down
      When I send 6 requests to "GET /traps/no-fallback"
      Then the statuses were 5 x 500, 503
      And the last request was ended by the open breaker

    Scenario: With no fallback, an ignored exception keeps its own status
      Given requests carry header "Authorization" with value "Bearer expired"
      When I send 1 request to "GET /traps/no-fallback"
      Then the last response has status 401

    @trap @rule-ignored-key
    Scenario: The shortcut CircuitBreaker=name,forward:/... sets no fallback
      Given "api-server" is down
      When I send 1 request to "GET /traps/shortcut"
      Then the last response has status 500
      And the last response came from the gateway
