Feature: One breaker for each service

  Scenario: An open breaker leaves the other routes alone
    Given the gateway is running
    And "ai-service" is down
    When I send 50 requests to the targets in "../targets/every-route.txt"
    Then exactly 40 responses have status 200
    And exactly 10 responses have JSON "error" equal to "AI Service Unavailable"
    And breaker "aiCB" is OPEN
    And breaker "userCB" is CLOSED
    And breaker "placeCB" is CLOSED
    And breaker "recCB" is CLOSED
    And breaker "seoulDataCB" is CLOSED

  Scenario: Healthy services carry a rising mix of reads and writes
    Given the gateway is running
    When I ramp from 10 to 200 requests per second over 2s to the targets in "../targets/reads-and-writes.txt"
    Then every response has status 200
    And every response came from the upstream
    And "ai-service" received "POST /api/ai/chat"
    And "ai-service" received a body containing "한강"

  @trap @rule-shared-breaker
  Scenario: Routes that share a breaker's name fail together
    Given the gateway is running with profile "traps"
    And "api-server" is down
    When I send 5 requests to "GET /traps/shared-api"
    And I send 3 requests to "GET /traps/shared-users"
    Then every request was ended by the open breaker
    And "user-service" received 0 requests

  @trap @slow
  Scenario: A breaker watches a service, so one dead instance of three never opens it
    Given the gateway is running
    And "user-service" has 3 instances
    And instance 2 of "user-service" is down
    When I send 30 requests to "GET /api/users/1"
    Then exactly 10 responses came from the fallback
    And instance 1 of "user-service" received 10 requests
    And breaker "userCB" went CLOSED
