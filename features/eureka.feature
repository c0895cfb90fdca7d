@slow
Feature: A crash, as Eureka and the breaker see it

  A mock holds a 3s lease and renews it every second. Eureka lets a lease run twice its length and
  sweeps every 5s, so it evicts 5s to 11s after a crash. The discovery profile has the gateway learn of
  that within 2s more. With Spring's defaults the same sum is 150s to 240s, and then up to 95s more.

  Background:
    Given the gateway is running with profile "quick,discovery"
    And "user-service" is registered with Eureka

  Scenario: The breaker opens long before Eureka evicts, and closes when the service is back
    Given background load of 20 requests per second to "GET /api/users/1"
    And a new response has status 200 within 3s
    And I wait 2s

    When "user-service" crashes
    Then breaker "userCB" becomes OPEN within 3s
    And breaker "userCB" last failed with "Connection refused"
    And Eureka lists 1 instance of "user-service"

    And Eureka lists 0 instances of "user-service" within 20s
    And breaker "userCB" last failed with "NotFoundException" within 10s

    When "user-service" registers again
    Then breaker "userCB" becomes CLOSED within 15s
    And a new response has status 200 within 3s

  Scenario: With no instance listed, NotFoundException keeps the breaker counting
    When "user-service" deregisters
    Then Eureka lists 0 instances of "user-service"
    When I wait 5s
    And I send 5 requests to "GET /api/users/1"
    Then every request was ended by the load balancer
    And every response came from the fallback
    And breaker "userCB" has 5 failures among 5 calls in its window
    And breaker "userCB" last failed with "Unable to find instance for user-service"

  @trap
  Scenario: With self-preservation on, as it is by default, a small registry keeps a crashed instance
    Given "eureka" is running with:
      """
      eureka.server.enable-self-preservation: true
      # Eureka wants 85% of the heartbeats that it expects, from one more client than it has:
      # 102 a minute, where the one mock can send only 60.
      eureka.server.expected-client-renewal-interval-seconds: 1
      """
    When "user-service" crashes
    And I wait 15s
    Then Eureka lists 1 instance of "user-service"
