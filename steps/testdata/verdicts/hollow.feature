@passed
Feature: Passes that prove little

  Rule: Faults of a scenario's own

    Scenario: No assertion
      hollow.feature:6: this scenario asserts nothing

      When I send 1 request to "GET /api/ai/chat"

    Scenario: A fault on a mistyped path
      no request met this fault, as "ai-service" received only (5 × GET /api/ai/chat)

      Given "ai-service" on "/api/ia/**" answers 500
      When I send 5 requests to "GET /api/ai/chat"
      Then "ai-service" received 5 requests

    Scenario: A fault on the wrong mock
      received none; if that is meant, add the step: Then "user-service" received 0 requests

      Given "user-service" hangs
      When I send 5 requests to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED

    Scenario: An outage of the wrong mock
      none of the requests goes to "user-service"

      Given "user-service" is down
      When I send 5 requests to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED

    Scenario: No traffic
      no request met this fault, as the scenario sends none

      Given "ai-service" answers 500
      Then breaker "aiCB" is CLOSED

    Scenario Outline: The mock <fault> after the last request
      it comes after the last one

      When I send 5 requests to "GET /api/ai/chat"
      And "ai-service" <fault>
      Then breaker "aiCB" is CLOSED

      Examples:
        | fault       |
        | answers 500 |
        | is down     |

    Scenario Outline: The mock <first>, and at once <second>
      replaces it first

      Given "ai-service" <first>
      And "ai-service" <second>
      When I send 1 request to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED

      Examples:
        | first                                       | second      |
        | hangs                                       | answers 500 |
        | is down                                     | is healthy  |
        | answers 200 with header "X-Mode" set to "a" | is healthy  |

    Scenario Outline: The mock answers <answers>
      the turn of 500 never came in the 2 requests

      Given "ai-service" answers <answers>
      When I send 2 requests to "GET /api/ai/chat"
      Then breaker "aiCB" is CLOSED

      Examples:
        | answers                  |
        | in turn: 2 x 200, 500    |
        | in turn: 200, reset, 500 |
        | 500 for 1% of requests   |

    Scenario: A fault that is meant to be missed
      Given "ai-service" on "/admin/**" answers 500
      When I send 1 request to "GET /api/ai/chat"
      Then "ai-service" on "/admin/**" received 0 requests

    Scenario: A fault that is met on an escaped path
      Given "ai-service" on "/api/ai/서/**" answers 500
      When I send 1 request to "GET /api/ai/%EC%84%9C"
      Then breaker "aiCB" has 1 failure among 1 call in its window
      And "ai-service" received "GET /api/ai/서"

    Scenario: An outage that only an unrelated claim follows
      it comes after the last one

      When I send 1 request to "GET /api/ai/chat"
      And "ai-service" is down
      Then the gateway reports health UP
      And metric 'resilience4j_circuitbreaker_state{name="aiCB",state="closed"}' is 1

    Scenario: A fault that a loose count does not excuse
      no request met this fault

      Given "user-service" answers 500
      When I send 1 request to "GET /api/ai/chat"
      Then "user-service" received at most 5 requests

    Scenario: A recovery with no outage
      has been CLOSED all along

      When I send 1 request to "GET /api/ai/chat"
      Then breaker "aiCB" becomes CLOSED within 5s

    Scenario: A claim that follows the healing, and no request
      every request was sent before line

      Given "ai-service" answers 500
      When I send 1 request to "GET /api/ai/chat"
      And "ai-service" is healthy
      Then no response has status 200

  Rule: Running load

    Background:
      Given background load of 20 requests per second to "GET /api/ai/chat"
      And I wait 1s

    Scenario Outline: Only older requests show that <claim>
      holds only thanks to requests from before line

      When "ai-service" answers <answer>
      Then <claim>

      Examples:
        | answer       | claim                                    |
        | 200 after 2s | p50 latency is below 1s                  |
        | 500          | at most 50% of responses have status 503 |
        | 500          | at least 1 response has status 200       |

    Scenario: A state is read before the fault can act
      is read before the load can have met the fault

      When "ai-service" answers 500
      Then breaker "userCB" is CLOSED
      And breaker "aiCB" becomes OPEN within 10s
      And breaker "aiCB" is OPEN

    Scenario: One request hides the load from a count
      the background load does reach "ai-service"

      When I send 1 request to "GET /api/users/1"
      Then "ai-service" received 0 requests

  Rule: Traffic and paths

    Scenario: Traffic after the last claim
      no step judges this traffic; add a Then step

      Given breaker "aiCB" is CLOSED
      And I send 1 request to "GET /api/ai/chat"

    Scenario: Traffic that later traffic hides
      speak only of the latest

      When I send 1 request to "GET /api/ai/chat"
      And I send 1 request to "GET /api/users/1"
      Then every response has status 200
      And breaker "userCB" is CLOSED

    Scenario: Traffic that sets the scene
      Given I send 1 request to "GET /api/ai/chat"
      When I send 1 request to "GET /api/users/1"
      Then every response has status 200

    Scenario: A path that no request could have
      no request of this scenario could match "/api/ai/caht"

      When I send 1 request to "GET /api/ai/chat"
      Then "ai-service" on "/api/ai/caht" received 0 requests

    Scenario: A path that an open breaker spares
      Given "ai-service" answers 500
      When I send 5 requests to "GET /api/ai/chat"
      And I send 1 request to "GET /api/ai/image"
      Then "ai-service" on "/api/ai/image" received 0 requests

    Scenario: Settings that nothing takes up
      only requests that are sent one after another
      no request is sent after this step

      Given requests are sent 1s apart
      When I send 2 requests at once to "GET /api/ai/chat"
      And requests carry header "X-Tenant" with value "blue"
      Then every response has status 200

  Rule: Faults in a Background

    Background:
      Given "ai-service" on "/api/ai/bad" answers 500
      And "ai-service" on "/api/ai/slow" hangs

    Scenario: One is met
      When I send 1 request to "GET /api/ai/bad"
      Then every response came from the fallback

    Scenario: Neither is met
      no request met this fault
      no request met this fault

      When I send 1 request to "GET /api/ai/good"
      Then every response has status 200

    Scenario: Both are overruled
      Given "ai-service" is healthy
      When I send 1 request to "GET /api/ai/bad"
      Then every response has status 200
