@slow
Feature: An outage of the AI service, from start to finish

  ai-service stops answering under steady load, at aiCB's real timings. A hanging call is no failure
  until the 30s time limit ends it, so for 30s every caller waits and the breaker stays closed.

  The restart matters. aiCB's wait equals its time limit, so if the old calls were left hanging, the
  last of them could time out just as the wait ends, count as the probe, and reopen it for 30s more.

  Scenario: ai-service hangs and is restarted; aiCB opens after 30s and closes 30s later
    Given the gateway is running
    And "ai-service" answers 200 after a median of 40ms and a p99 of 200ms
    And background load of 50 requests per second to "GET /api/ai/chat"
    When I wait 5s
    Then every response has status 200

    When "ai-service" hangs
    Then breaker "aiCB" stays CLOSED for 28s
    And breaker "aiCB" becomes OPEN within 5s
    And breaker "aiCB" last failed with "within 30000ms"
    And breaker "aiCB" reports health CIRCUIT_OPEN

    # The service is restarted, which drops the calls that it held.
    When I wait 5s
    And "ai-service" is down
    And I wait 2s
    And "ai-service" is healthy
    Then breaker "aiCB" stays OPEN for 10s
    And breaker "aiCB" becomes CLOSED within 20s
    And a new response has status 200 within 3s

    When I wait 5s
    And the load stops
    Then breaker "aiCB" went CLOSED, OPEN, HALF_OPEN, CLOSED
    And at least 200 requests were ended by the time limiter
    And at least 1400 requests were ended by the open breaker
    And max latency is below 33s
    And p99 latency of responses with status 200 is below 1s
