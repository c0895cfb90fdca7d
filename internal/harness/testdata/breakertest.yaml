gateway:
  jar: target/gateway.jar
  config: application.yml
  profiles: [quick]
  spring-cloud: 2025.0.0
  properties:
    logging.level:
      root: WARN
    shop.regions: [eu, us]
    shop.self: http://localhost:${server.port}
  env:
    SHOP_KEY: ${SHOP_KEY:none}
  routes:
    - id: written-in-java
      uri: lb://user-service
      predicates: [Path=/java/**]

apps:
  eureka:
    jar: target/eureka.jar
  recommendation-service:
    jar: target/recommendation-service.jar
    warm-up: [GET /recommendations/1]

mocks:
  user-service:
  recommendation-service:
  orders:
    addresses: [http://localhost:8081/ignored, https://Orders.example]
  issuer:
    properties:
      spring.security.oauth2.resourceserver.jwt.jwk-set-uri: "{url}/jwks"
    answers:
      /jwks:
        file: jwks.json
      /users/**:
        status: 404
        body: '{"error":"nobody"}'

services:
  redis:
    image: redis:7-alpine
    port: 6379
    command: redis-server --bind 127.0.0.1 --port {port}
    properties:
      spring.data.redis.host: "{host}"
      spring.data.redis.port: "{port}"
  docs:
    real: true
    addresses: http://localhost:4000

headers:
  Authorization: Bearer ${SHOP_TOKEN:guest}
features: [features]
jre-image: eclipse-temurin:21-jre
