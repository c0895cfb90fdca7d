Feature: Steps mean what they say

  @passed
  Scenario: Running load takes up a hang-up
    Given background load of 20 requests per second to "POST /api/ai/chat"
    And I wait 200ms
    When "ai-service" answers 200 after 2s
    And clients hang up after 200ms
    Then at least 1 request was ended by the client

  @failed
  Scenario: Requests carry a header from the moment that they are told to
    header X-Tenant: "red"

    Given requests carry header "X-Tenant" with value "blue"
    And background load of 20 requests per second to "GET /api/ai/chat"
    And I wait 200ms
    When requests carry header "X-Tenant" with value "red"
    And I wait 500ms
    Then "ai-service" received header "X-Tenant" with value "blue"

  @passed
  Scenario: JSON is read in each usual notation, and numbers as numbers
    Given "user-service" answers 200 with body:
      """
      {"price": 1.50, "items": [{"id": 7}]}
      """
    When I send 1 request to "GET /api/users/1"
    Then every response has JSON "$.price" equal to "1.5"
    And every response has JSON "items[0].id" equal to "7"
    And every response has a body containing ""id": 7"

  @passed
  Scenario: A query is escaped as a path is
    When I send 1 request to "GET /api/ai/서울?q=날씨&f={a|b}&done=%2F"
    Then every response has status 200
    And "ai-service" received "GET /api/ai/%EC%84%9C%EC%9A%B8?q=%EB%82%A0%EC%94%A8&f=%7Ba%7Cb%7D&done=%2F"

  @failed
  Scenario: A leaked token is found, and not shown
    [masked:

    Given requests carry header "Authorization" with value "Bearer opaque-t0ken"
    And "user-service" answers 200 with body:
      """
      you sent opaque-t0ken
      """
    When I send 1 request to "GET /api/users/1"
    Then no response has a body containing "opaque-"

  @passed
  Scenario: Misspelt keys in an overlay are reported
    words.feature:58: Spring ignores sliding-windw-size
    words.feature:59: Spring ignores server.netty.idle-timout

    Given the gateway is running with:
      """
      resilience4j.circuitbreaker.instances.aiCB.sliding-windw-size: 50
      server.netty.idle-timout: 5m
      server.netty.connection-timeout: 5m
      shop.greeting: hello
      """
    Then breaker "aiCB" is CLOSED

  @failed
  Scenario: A media type is found before its charset
    1 of 1 request did

    Given "user-service" answers 200 with header "Content-Type" set to "text/html;charset=UTF-8"
    When I send 1 request to "GET /api/users/1"
    Then no response has header "Content-Type" with value "text/html"

  Rule: The load balancer starts afresh

    Background:
      Given "place-service" has 3 instances

    @passed
    Scenario Outline: The first request goes to the first instance, time <n>
      When I send 1 request to "GET /api/places/1"
      Then instance 1 of "place-service" received 1 request

      Examples:
        | n |
        | 1 |
        | 2 |
        | 3 |

    @passed
    Scenario: The third instance is down for two requests
      may never have picked this instance

      Given instance 3 of "place-service" is down
      When I send 2 requests to "GET /api/places/1"
      Then every response has status 200

    @inconclusive @fresh
    Scenario: A balancer that does not exist yet starts anywhere
      could not be reset

      When I send 1 request to "GET /api/places/1"
      Then instance 1 of "place-service" received 1 request
