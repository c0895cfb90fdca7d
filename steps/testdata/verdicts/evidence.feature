Feature: Claims that lack evidence

  @inconclusive
  Scenario Outline: A mock that <fault> is asked whether <claim>
    took no connections

    Given "ai-service" <fault>
    And clients hang up after 300ms
    When I send 1 request to "GET /api/ai/chat"
    Then <claim>

    Examples:
      | fault          | claim                                      |
      | is down        | "ai-service" received 0 requests           |
      | is unreachable | "ai-service" received at most 5 requests   |
      | is down        | every request reached the upstream 0 times |

  @passed
  Scenario: A mock that is up again vouches for later traffic
    Given "ai-service" is down
    And I send 5 requests to "GET /api/ai/chat"
    And "ai-service" is healthy
    When I send 1 request to "GET /api/ai/chat"
    Then "ai-service" received 0 requests

  @inconclusive
  Scenario Outline: With no whole response, <claim>
    whole response

    Given "ai-service" answers <answer>
    And clients hang up after 300ms
    When I send 2 requests at once to "GET /api/ai/chat"
    Then <claim>

    Examples:
      | answer                           | claim                                    |
      | hang                             | at most 10% of responses have status 5xx |
      | hang                             | no request was ended by the time limiter |
      | hang                             | every response took more than 100ms      |
      | hang                             | "user-service" received 0 requests       |
      | 200 with a body trickled over 5s | no response has a body containing "oops" |
      | 200 with a cut body              | max latency is below 10s                 |

  @passed
  Scenario Outline: With one response missing, <claim>
    1 of 2 requests got no whole response

    Given "ai-service" answers in turn: 200, hang
    And clients hang up after 1s
    When I send 2 requests to "GET /api/ai/chat"
    Then <claim>

    Examples:
      | claim                                                  |
      | no response has status 5xx                             |
      | exactly 1 response has status 200                      |
      | p99 latency of responses with status 200 is below 950ms |

  @passed
  Scenario: A status says nothing of the body after it
    the body broke off

    Given "ai-service" answers 200 with a cut body
    When I send 1 request to "GET /api/ai/chat"
    Then every response has status 200

  @failed
  Scenario: A claim on running load waits for a request that follows the fault
    1 × status 503

    Given background load of 1 request per second to "GET /api/ai/chat"
    And I wait 300ms
    When "ai-service" answers 500
    Then no response has status 5xx

  @inconclusive
  Scenario Outline: Traffic that ended before the fault does not show that <claim>
    Every request was sent before line

    When I send 1 request to "GET /api/ai/chat"
    And "ai-service" resets connections
    Then <claim>

    Examples:
      | claim                           |
      | every response has status 200   |
      | "ai-service" received 1 request |

  @passed
  Scenario: A mock vouches for requests that have not ended
    Given "ai-service" hangs
    When background load of 20 requests per second to "GET /api/ai/chat"
    Then "ai-service" received at least 1 request

  @failed
  Scenario Outline: No route takes <path>, and <claim>
    a route that takes GET

    When I send 1 request to "GET <path>"
    Then <claim>
    When I send 1 request to "GET /elsewhere"
    Then every response has status 404

    Examples:
      | path          | claim                                   |
      | /api/user/404 | no response has status 5xx              |
      | /api/user/1   | every response took less than 4040ms    |

  @passed
  Scenario: A 404 that is asserted is meant
    When I send 2 requests to "GET /elsewhere"
    Then the statuses were 2 x 404
