Feature: The checkout service
  Background:
    Given the service is running

  Scenario: One request calls two upstreams, and only the breaker of the failing one opens
    Given "stock" answers in turn: 200, 2 x 500
    When I send 5 requests to "GET /offers/7"
    Then every response has status 200
    And exactly 4 responses came from the fallback
    And exactly 2 requests were ended by the open breaker
    And "stock" received 3 requests
    And "prices" received 5 requests
    And breaker "stock" went CLOSED, OPEN
    And breaker "PricesofLong" has 0 failures among 3 calls in its window
    And breaker "stock" behaved as configured
    And breaker "PricesofLong" behaved as configured

  Scenario: The second call of a request fails, and has no fallback
    Given "prices" answers 500
    When I send 4 requests to "GET /offers/7"
    Then every response has status 500
    And no response came from the fallback
    And the last request was ended by the open breaker
    And "stock" received 4 requests
    And "prices" received 3 requests
    And breaker "stock" behaved as configured
    And breaker "PricesofLong" behaved as configured

  Scenario: The settings in Java are those that the model checks
    Given "payments" answers in turn: 200, 3 x 500
    And requests carry header "Content-Type" with value "application/json"
    And requests carry body:
      """
      {"item": 7, "quantity": 1}
      """
    When I send 5 requests to "POST /orders"
    Then the statuses were 201, 4 x 503
    And "payments" received "POST /charges"
    And the last request was ended by the open breaker
    And breaker "payments" has 3 failures among 4 calls in its window
    And breaker "payments" behaved as configured

  Scenario: A filter dials a port that no file names
    Given requests carry header "X-Audit-Port" with value "FORBIDDEN_PORT"
    When I send 1 request to "GET /prices?item=7"
    Then every response has status 200
    And the log of "service" contains "The audit failed"
