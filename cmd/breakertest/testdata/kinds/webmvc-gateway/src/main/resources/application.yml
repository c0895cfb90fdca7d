spring:
  application:
    name: travel-gateway

travel:
  jwt:
    secret: ${TRAVEL_JWT_SECRET:a-made-up-secret-for-the-travel-gateway}

resilience4j:
  circuitbreaker:
    configs:
      # Java overrides these for flights.
      default:
        sliding-window-size: 20
        minimum-number-of-calls: 20
        wait-duration-in-open-state: 30s
    instances:
      hotels:
        sliding-window-size: 3
        minimum-number-of-calls: 3
        failure-rate-threshold: 60
        wait-duration-in-open-state: 2s
        permitted-number-of-calls-in-half-open-state: 1
  timelimiter:
    instances:
      flights:
        timeout-duration: 1200ms
      hotels:
        timeout-duration: 1200ms
