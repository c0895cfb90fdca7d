@untrue
Feature: Every assertion can fail

  Each scenario ends in a claim that is untrue of the real gateway, most of them only just.

  Rule: After the breaker has opened

    Background:
      Given "ai-service" answers in turn: 200 after 300ms, 200, 200, 500, 500
      And requests carry header "X-Tenant" with value "blue"
      When I send 7 requests to "GET /api/ai/chat"

    Scenario Outline: <claim>
      Then <claim>

      Examples:
        | claim                                                                          |
        | breaker "aiCB" is CLOSED                                                       |
        | breaker "aicb" is CLOSED                                                       |
        | breaker "aiCB" is CLOSED on every replica                                      |
        | breaker "aiCB" is CLOSED on any replica                                        |
        | breaker "aiCB" is CLOSED on replica 1                                          |
        | breaker "aiCB" has rejected 3 calls summed over the replicas                   |
        | every trace has a span of "ai-service"                                         |
        | the slowest request spent at least 301ms in "ai-service"                       |
        | the slowest request spent at most 299ms in "ai-service"                        |
        | breaker "aiCB" stays CLOSED for 200ms                                          |
        | breaker "aiCB" went CLOSED                                                     |
        | breaker "aiCB" went CLOSED, OPEN, HALF_OPEN                                    |
        | breaker "aiCB" has 2 failures among 7 calls in its window                      |
        | breaker "aiCB" has 3 failures among 5 calls in its window                      |
        | breaker "aiCB" has a failure rate of 41%                                       |
        | breaker "userCB" has a failure rate of 0%                                      |
        | breaker "aiCB" has 1 slow call in its window                                   |
        | breaker "aiCB" has rejected 3 calls                                            |
        | breaker "aiCB" last failed with "TimeoutException"                             |
        | breaker "userCB" last failed with "Exception"                                  |
        | breaker "aiCB" reports health UP                                               |
        | I wait out the open state of "userCB"                                          |
        | I send 1 request to "GET /api/ia/chat"                                         |
        | every response has status 503                                                  |
        | no response has status 5xx                                                     |
        | at least 43% of responses have status 200                                      |
        | the last response has status 200                                               |
        | the statuses were 3 x 200, 3 x 503                                             |
        | the last response has JSON "error" equal to "AI Service"                       |
        | the last response has header "Content-Type" with value "text/html"             |
        | every response has a body containing "Unavailable"                             |
        | the last response has a broken body                                            |
        | at least 5 responses came from the fallback                                    |
        | at least 3 requests were ended by the open breaker                             |
        | at least 1 request was ended by the time limiter                               |
        | every request reached the upstream 1 time                                      |
        | every response took more than 20s                                              |
        | every response took between 10s and 20s                                        |
        | max latency is above 20s                                                       |
        | p99 latency of responses with status 404 is below 1s                           |
        | max time to first byte is below 200ms                                          |
        | at least 1 stream completed                                                    |
        | at most 57% of requests failed                                                 |
        | fewer than 4 requests failed in the whole scenario                             |
        | at least 11 requests per second succeeded                                      |
        | "ai-service" received 7 requests                                               |
        | "ai-service" on "/api/ai/chat/**" received 0 requests                          |
        | "ai-service" received at most 4 requests                                       |
        | "ai-service" received "POST /api/ai/chat"                                      |
        | "ai-service" received header "X-Tenant" with value "red"                       |
        | "user-service" received header "X-Tenant"                                      |
        | "ai-service" received a body containing "hello"                                |
        | metric 'resilience4j_circuitbreaker_not_permitted_calls_total' rose by 1       |
        | metric 'resilience4j_circuitbreaker_not_permitted_total' rose by 0             |
        | metric 'resilience4j_circuitbreaker_state{name="aiCB",state="closed"}' is 1    |
        | the gateway reports health DOWN                                                |
        | the gateway has route "ai" with breaker "userCB"                               |
        | the log of "gateway" contains "Started"                                        |
        | route "ai" is configured with a time limit longer than its response timeout    |
        | route "ai" is configured with a time limit of 29s                              |
        | the config has the lint finding "status-not-counted"                           |
        | breaker "userCB" becomes OPEN within 200ms                                     |
        | breaker "userCB" behaved as configured                                         |

  Rule: In a set-up of their own

    Scenario: a new response
      Given background load of 20 requests per second to "GET /api/ai/chat"
      Then a new response has status 503 within 300ms

    @quick-jvm
    Scenario: one request of a mix
      Given "ai-service" answers 200 after 2s
      And the traffic mix is:
        | share | request          |
        | 95%   | GET /api/users/1 |
        | 5%    | GET /api/ai/chat |
      When I send 20 requests at once to the mix
      Then the mix meets:
        | request          | p95 |
        | all              | 1s  |
        | GET /api/ai/chat | 1s  |

    Scenario: a stream that stalls
      Given "ai-service" streams 3 events 10ms apart and stalls after 2
      And clients hang up after 500ms
      When I send 1 request to "GET /api/ai/chat"
      Then every stream completed

    Scenario: a log-in that gives no token
      Given each user first sends "POST /login" and keeps JSON "jwt"

    @quick-jvm
    Scenario: the rate reached
      Given "user-service" answers in turn: 5 x 200, 500
      When I raise the rate to "GET /api/users/1" until a request fails, holding each rate for 100ms, up to 100 per second
      Then the rate reached is at least 100 per second

    Scenario: the registry
      Given the gateway is running with profile "quick,discovery"
      And "ai-service" is registered with Eureka
      Then Eureka lists 2 instances of "ai-service"

    Scenario: the lint
      Given the gateway is running with:
        """
        resilience4j.circuitbreaker.instances.aiCB.sliding-windw-size: 5
        """
      Then the config has no lint warnings
