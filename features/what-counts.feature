Feature: What counts as a failure

  A breaker sees exceptions, not responses. An upstream status is a failure only if the filter's
  statusCodes names it, and the guarded call ends as soon as the response headers arrive.

  Rule: The shipped config counts server errors and connection faults

    Background:
      Given the gateway is running

    Scenario Outline: <breaker> counts 500, 502, 503 and 504
      Given "<service>" answers in turn: 500, 502, 503, 504
      When I send 4 requests to "GET <path>"
      Then every response came from the fallback
      And breaker "<breaker>" has 4 failures among 4 calls in its window

      Examples:
        | breaker     | service                | path                   |
        | userCB      | user-service           | /api/users/1           |
        | placeCB     | place-service          | /api/places/1          |
        | recCB       | recommendation-service | /api/recommendations/1 |
        | aiCB        | ai-service             | /api/ai/chat           |
        | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  |

    Scenario Outline: <breaker> books any other status as a success, and passes it on
      Given "<service>" answers in turn: 400, 401, 404, 429, 501
      When I send 5 requests to "GET <path>"
      Then the statuses were 400, 401, 404, 429, 501
      And breaker "<breaker>" has 0 failures among 5 calls in its window

      Examples:
        | breaker     | service                | path                   |
        | userCB      | user-service           | /api/users/1           |
        | placeCB     | place-service          | /api/places/1          |
        | recCB       | recommendation-service | /api/recommendations/1 |
        | aiCB        | ai-service             | /api/ai/chat           |
        | seoulDataCB | seoul-data-service     | /api/seoul-data/parks  |

    Scenario Outline: It is a failure when a service <fault>
      Given "user-service" <fault>
      When I send 5 requests to "GET /api/users/1"
      Then every request was ended by a connection fault
      And breaker "userCB" has 5 failures among 5 calls in its window

      Examples:
        | fault              |
        | is down            |
        | resets connections |
        | answers empty      |
        | answers garbage    |

    Scenario: An ignored exception stays out of the window, but the fallback still hides its 401
      Given requests carry header "Authorization" with value "Bearer expired"
      When I send 10 requests to "GET /api/users/1"
      Then every response has JSON "error" equal to "User Service Unavailable"
      And "user-service" received 0 requests
      And breaker "userCB" has 0 failures among 0 calls in its window
      And metric 'resilience4j_circuitbreaker_calls_seconds_count{name="userCB",kind="ignored"}' rose by 10

    @trap
    Scenario: Clients that hang up before the time limit keep the breaker from ever opening
      Given "ai-service" hangs
      And clients hang up after 500ms
      When I send 10 requests at once to "GET /api/ai/chat"
      Then every request was ended by the client
      And breaker "aiCB" stays CLOSED for 300ms
      And breaker "aiCB" has 0 failures among 0 calls in its window

    @trap
    Scenario: A body that is cut after the headers is a success
      Given "user-service" answers 200 with a cut body
      When I send 5 requests to "GET /api/users/1"
      Then every response has a broken body
      And breaker "userCB" has 0 failures among 5 calls in its window

  Rule: Without statusCodes no status counts, and a record list makes all that it omits a success

    Background:
      Given the gateway is running with profile "traps"

    @trap @rule-status-not-counted
    Scenario: Without statusCodes, a service that only answers 500 looks healthy
      Given "api-server" answers 500
      When I send 10 requests to "GET /traps/no-status-codes"
      Then every response has status 500
      And every response came from the upstream
      And breaker "noStatusCodesCB" has 0 failures among 10 calls in its window

    @trap @rule-client-error-counted
    Scenario: With 404 in statusCodes, five bad links cut everybody off
      Given "api-server" answers 404
      When I send 5 requests to "GET /traps/client-errors"
      Then every response came from the fallback
      And breaker "clientErrorsCB" is OPEN

    @trap @rule-failure-hidden
    Scenario: An inner breaker's fallback makes every failure a success for the outer one
      Given "api-server" resets connections
      When I send 10 requests to "GET /traps/stacked"
      Then breaker "innerCB" is OPEN
      And breaker "outerCB" has 0 failures among 10 calls in its window

    @trap @rule-failure-not-recorded
    Scenario: The narrow record list books a 500 as a success, even with statusCodes
      The list is IOException, the JDK's TimeoutException and the gateway's NotFoundException.

      Given "api-server" answers 500
      When I send 10 requests to "GET /traps/narrow-list"
      Then every response came from the fallback
      And breaker "narrowListCB" has 0 failures among 10 calls in its window

    @trap @rule-failure-not-recorded
    Scenario: With the time limit above the response timeout, the narrow list books timeouts as successes
      Given route "narrow-list" is configured with a time limit longer than its response timeout
      And "api-server" hangs
      When I send 5 requests at once to "GET /traps/narrow-list"
      Then every request was ended by the response timeout
      And breaker "narrowListCB" has 0 failures among 5 calls in its window

    @trap @rule-failure-not-recorded
    Scenario: Under the narrow list, probes that fail with 500 close the breaker
      Given "api-server" answers in turn: 5 x reset, 500
      And I send 5 requests to "GET /traps/narrow-list"
      When I wait out the open state of "narrowListCB"
      And I send 3 requests to "GET /traps/narrow-list"
      Then every response has status 503
      And breaker "narrowListCB" went CLOSED, OPEN, HALF_OPEN, CLOSED

    @trap @rule-failure-not-recorded
    Scenario: Listing the gateway's own TimeoutException does nothing, because it is only a cause
      Given "api-server" hangs
      When I send 5 requests at once to "GET /traps/cause-list"
      Then every request was ended by the response timeout
      And breaker "causeListCB" has 0 failures among 5 calls in its window

    Scenario: A list with ResponseStatusException and HttpStatusCodeException records them all
      Given "api-server" answers in turn: 500, 503, reset, hang, empty
      When I send 5 requests to "GET /traps/full-list"
      Then breaker "fullListCB" has 5 failures among 5 calls in its window
      And breaker "fullListCB" is OPEN
