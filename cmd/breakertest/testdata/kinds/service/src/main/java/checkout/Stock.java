package checkout;

import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class Stock {
    record Level(Integer available, String warehouse) {}

    private final RestClient http;

    Stock() {
        var requests = new SimpleClientHttpRequestFactory();
        requests.setReadTimeout(1200);
        http = RestClient.builder().requestFactory(requests).baseUrl("http://stock.test:8383").build();
    }

    @CircuitBreaker(name = "stock", fallbackMethod = "unknown")
    public Level of(long item) {
        Level level = http.get().uri("/stock/{item}", item).retrieve().body(Level.class);
        // So an answer that merely decodes is not enough.
        return new Level(level.available(), level.warehouse().strip());
    }

    Level unknown(long item, Exception cause) {
        return new Level(0, "unknown");
    }
}
