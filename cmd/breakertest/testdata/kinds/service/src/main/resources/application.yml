spring:
  application:
    name: checkout-service
  cloud:
    openfeign:
      circuitbreaker:
        enabled: true

checkout:
  prices-url: http://prices.test:8484

resilience4j:
  circuitbreaker:
    configs:
      # Java overrides these for payments.
      default:
        sliding-window-size: 20
        minimum-number-of-calls: 20
        wait-duration-in-open-state: 30s
    instances:
      stock: &small
        sliding-window-size: 3
        minimum-number-of-calls: 3
        failure-rate-threshold: 60
        wait-duration-in-open-state: 2s
        permitted-number-of-calls-in-half-open-state: 1
      PricesofLong: *small
  timelimiter:
    instances:
      PricesofLong:
        timeout-duration: 1200ms
      payments:
        timeout-duration: 1200ms
