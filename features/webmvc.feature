Feature: Where the WebMVC gateway differs

  mvc-gateway holds one of its 30 threads for each request, and calls upstreams with the JDK's HTTP
  client, whose read timeout is 3s. Its breakers are the blocking kind: the call runs on a second
  thread while the first waits for it, up to the time limit.

  Rule: A call blocks a thread

    Background:
      Given the gateway is running
      And "mvc-gateway" is running

    Scenario: The breaker opens and falls back as the WebFlux one does
      Given "user-service" answers in turn: 200, 404, 500, 503, 502
      When I send 5 requests to "GET /api/users/1" on "mvc-gateway"
      Then the statuses were 200, 404, 3 x 503
      And exactly 3 responses came from the fallback
      And every request was ended by the upstream
      And breaker "userCB" on "mvc-gateway" last failed with "CircuitBreakerStatusCodeException"
      When I send 3 requests to "GET /api/users/1" on "mvc-gateway"
      Then every request was ended by the open breaker
      And every response has JSON "error" equal to "Service Unavailable"
      And "user-service" received 0 requests
      And breaker "userCB" on "mvc-gateway" behaved as configured

    Scenario: A client that hangs up does not cancel the call, so its timeout still counts
      Given "user-service" hangs
      And clients hang up after 500ms
      When I send 5 requests at once to "GET /api/users/1" on "mvc-gateway"
      Then every request was ended by the client
      And breaker "userCB" on "mvc-gateway" becomes OPEN within 5s
      And breaker "userCB" on "mvc-gateway" has 5 failures among 5 calls in its window
      And breaker "userCB" on "mvc-gateway" last failed with "TimeoutException"
      And breaker "userCB" on "mvc-gateway" behaved as configured

    @trap
    Scenario: The time limit is 1s here too, and with no fallback it answers 504
      Given "api-server" answers 200 after 2500ms
      When I send 1 request to "GET /no-fallback" on "mvc-gateway"
      Then the last response has status 504
      And the last response took between 500ms and 2400ms
      And the last request was ended by the time limiter
      And breaker "noFallbackCB" on "mvc-gateway" last failed with "TimeLimiter 'noFallbackCB' recorded a timeout"

    Scenario: The read timeout answers 500, not 504
      Given "api-server" hangs
      When I send 1 request to "GET /long-limit" on "mvc-gateway"
      Then the last response has status 500
      And the last response took between 2500ms and 8s
      And the last request was ended by the response timeout
      And the last response came from the gateway
      And breaker "longLimitCB" on "mvc-gateway" last failed with "ResourceAccessException"

    @trap
    Scenario: No bulkhead turns callers away: they wait for a thread, which the 2s time limit does not see
      Given "user-service" answers 200 after 800ms
      When I send 120 requests at once to "GET /api/users/1" on "mvc-gateway"
      Then every response has status 200
      And at least 20 responses took more than 2500ms
      And every response came from the upstream
      And breaker "userCB" on "mvc-gateway" has 0 failures among 10 calls in its window
      And breaker "userCB" on "mvc-gateway" behaved as configured

  Rule: Other exceptions reach the breaker

    Background:
      Given the gateway is running
      And "mvc-gateway" is running

    @trap
    Scenario: The HTTP client repeats a GET whose connection is reset, so the service sees it twice
      Given "user-service" resets connections
      When I send 1 request to "GET /api/users/1" on "mvc-gateway"
      Then "user-service" received 2 requests
      And the last response came from the fallback
      And the last request was ended by a connection fault
      And the last request reached the upstream 2 times
      And breaker "userCB" on "mvc-gateway" has 1 failure among 1 call in its window
      When I send 1 request to "POST /api/users/1" on "mvc-gateway"
      Then "user-service" received 1 request

    @trap
    Scenario: Recording IOException books a refused connection as a success, because it is only a cause
      Given "api-server" is down
      When I send 5 requests to "GET /narrow-list" on "mvc-gateway"
      Then every response has status 500
      And every request was ended by a connection fault
      And breaker "narrowListCB" on "mvc-gateway" has 0 failures among 5 calls in its window
      And breaker "narrowListCB" on "mvc-gateway" behaved as configured

    @boot3 @trap
    Scenario: On Boot 3, recording ResourceAccessException misses it too, as a RuntimeException wraps it
      Given "api-server" is down
      When I send 5 requests to "GET /client-list" on "mvc-gateway"
      Then every response has status 500
      And breaker "clientListCB" on "mvc-gateway" has 0 failures among 5 calls in its window

    @boot4
    Scenario: On Boot 4, recording ResourceAccessException counts it
      Given "api-server" is down
      When I send 5 requests to "GET /client-list" on "mvc-gateway"
      Then breaker "clientListCB" on "mvc-gateway" has 5 failures among 5 calls in its window

    @boot3 @trap
    Scenario: On Boot 3, an open breaker with no fallback answers 500
      Given "api-server" answers 503
      When I send 6 requests to "GET /no-fallback" on "mvc-gateway"
      Then the statuses were 6 x 500
      And the last request was ended by the open breaker

    @boot4
    Scenario: On Boot 4, an open breaker with no fallback answers 503
      Given "api-server" answers 503
      When I send 6 requests to "GET /no-fallback" on "mvc-gateway"
      Then the statuses were 5 x 500, 503
      And the last request was ended by the open breaker

  Rule: Config that is copied from a WebFlux gateway starts, but does something else

    Background:
      Given the gateway is running
      And "mvc-gateway" is running

    @trap
    Scenario: A CircuitBreaker filter with name in place of id fails every request
      When I send 2 requests to "GET /name-arg" on "mvc-gateway"
      Then every response has status 500
      And "api-server" received 0 requests
      And every request was ended by the gateway
      And the log of "mvc-gateway" contains "A CircuitBreaker must have an id"

    @trap
    Scenario: default-filters and a route's response-timeout of 500ms are ignored
      Given "api-server" answers 200 after 1s
      When I send 1 request to "GET /metadata" on "mvc-gateway"
      Then the last response has status 200
      And no response has header "X-Default-Filter"

  Rule: The time limiter needs the second thread

    @slow @trap
    Scenario: With disable-thread-pool, an answer after 2s passes the 1s time limit
      Given the gateway is running
      And "mvc-gateway" is running with:
        """
        spring.cloud.circuitbreaker.resilience4j.disable-thread-pool: true
        """
      And "api-server" answers 200 after 2s
      When I send 1 request to "GET /no-fallback" on "mvc-gateway"
      Then the last response has status 200
      And breaker "noFallbackCB" on "mvc-gateway" has 0 failures among 1 call in its window
