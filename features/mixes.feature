@quick-jvm
Feature: Mixes, users and stages

  Background:
    Given the gateway is running

  Scenario: Each user sends their own values and their own token
    Given users from "users.csv"
    And each user first sends "POST /login" and keeps JSON "token" with body:
      """
      {"email": "{email}", "password": "{password}"}
      """
    And requests carry header "Authorization" with value "Bearer {token}"
    And the traffic mix is:
      | share | request             | body                | header X-User |
      | 2     | GET /api/users/{id} |                     |               |
      | 1     | POST /api/ai/chat   | {"from": "{email}"} | {id}          |
    When I send 30 requests to the mix
    Then no request failed
    And "user-service" received 20 requests
    And "user-service" on "/api/users/101" received 2 requests
    And "user-service" received header "Authorization"
    And "ai-service" received 10 requests for "POST /api/ai/chat"
    And "ai-service" received a body containing "@example.com"
    And "ai-service" received header "Content-Type" with value "application/json"

  Scenario: A slow route that is 5% of the traffic hides in the p95 of the whole
    Given "ai-service" answers 200 after 1s
    And the traffic mix is:
      | share | request           | name  |
      | 95%   | GET /api/users/1  | users |
      | 5%    | POST /api/ai/chat | chat  |
    When I send the mix in stages:
      | to rate | over |
      | 80      | 1s   |
      | 80      | 1s   |
    Then the mix meets:
      | request | p50   | p90   | failed | per second |
      | users   | 500ms | 500ms | 0%     | 40         |
      | all     | 500ms | 500ms | 0%     |            |
    And p50 latency is above 900ms for "chat"
    And exactly 40 responses have status 200 in stage 1
    And exactly 4 responses have status 200 for "chat" in stage 2

  Scenario: A fallback is a failure, and the whole scenario remembers it
    Given "user-service" answers in turn: 500, 200
    When I send 1 request to "GET /api/users/1"
    And I send 9 requests to "GET /api/users/2"
    Then no request failed
    But exactly 10% of requests failed in the whole scenario
    And "user-service" received 10 requests in the whole scenario
