Feature: The gateway's pool of connections

  Background:
    Given the gateway is running with:
      """
      spring.cloud.gateway.server.webflux.httpclient.pool: {type: fixed, max-connections: 3, acquire-timeout: 1000}
      """

  Scenario: A connection that the service closed while it was idle is not used again
    Given "place-service" closes idle connections after 100ms
    And requests are sent 400ms apart
    When I send 4 requests to "GET /api/places/1"
    Then no request failed
    And every request reached the upstream 1 time

  Scenario: A 500 that comes in one piece gives its connection back
    Given "seoul-data-service" answers in turn: 3 x 500, 200
    When I send 4 requests to "GET /api/seoul-data/1"
    Then the statuses were 3 x 503, 200

  @boot3 @trap @fresh
  Scenario: A slow chunked 500 behind statusCodes leaks its connection, and three starve a healthy service
    The breaker falls back as soon as it sees the status, and nobody reads the body or frees its connection.
    See https://github.com/spring-cloud/spring-cloud-gateway/issues/3978.

    Given "user-service" streams 5 events 100ms apart with status 500
    When I send 3 requests to "GET /api/users/1"
    Then every response came from the fallback
    When "user-service" is healthy
    And I wait 1s
    And I send 1 request to "GET /api/users/1"
    Then every request failed
    And "user-service" received 0 requests
    And breaker "userCB" last failed with "PoolAcquireTimeoutException"

  @boot4
  Scenario: On Boot 4, a slow chunked 500 behind statusCodes gives its connection back
    Given "user-service" streams 5 events 100ms apart with status 500
    When I send 3 requests to "GET /api/users/1"
    Then every response came from the fallback
    When "user-service" is healthy
    And I wait 1s
    And I send 1 request to "GET /api/users/1"
    Then every response came from the upstream
