spring:
  application:
    name: library-gateway
  security:
    oauth2:
      resourceserver:
        jwt:
          issuer-uri: https://login.invalid/realms/library

management:
  endpoints:
    web:
      exposure:
        include: health, circuitbreakers

resilience4j:
  circuitbreaker:
    configs:
      # Java overrides these for books.
      default:
        sliding-window-size: 20
        minimum-number-of-calls: 20
        wait-duration-in-open-state: 30s
    instances:
      reviews:
        sliding-window-size: 3
        minimum-number-of-calls: 3
        failure-rate-threshold: 60
        wait-duration-in-open-state: 2s
        permitted-number-of-calls-in-half-open-state: 1
  timelimiter:
    configs:
      # Java overrides this for both breakers.
      default:
        timeout-duration: 9s
