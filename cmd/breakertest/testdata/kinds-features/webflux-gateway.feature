Feature: The library's gateway
  Background:
    Given the gateway is running

  Scenario: Addresses in Java end at their mocks, with or without TLS
    When I send 1 request to "GET /library/books/7"
    Then "books" received "GET /books/7"
    When I send 1 request to "GET /library/reviews/7"
    Then "reviews" received "GET /library/reviews/7"
    And the last response came from the upstream

  Scenario: A request without the run's token is turned away
    Given requests carry header "Authorization" with value "Bearer none"
    When I send 1 request to "GET /library/books/7"
    Then every response has status 401
    And "books" received 0 requests

  Scenario: The settings in Java are those that the model checks
    Given "books" answers in turn: 200, 3 x 500
    When I send 5 requests to "GET /library/books/7"
    Then exactly 4 responses came from the fallback
    And the last request was ended by the open breaker
    And breaker "books" has 3 failures among 4 calls in its window
    And breaker "books" behaved as configured

  Scenario: A filter dials a port that no file names
    Given requests carry header "X-Audit-Port" with value "FORBIDDEN_PORT"
    When I send 1 request to "GET /library/books/7"
    Then every response came from the upstream
