package checkout;

import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.http.MediaType;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class Payments {
    record Order(Long item, Integer quantity) {}

    private final RestClient http =
            RestClient.builder().requestFactory(new JdkClientHttpRequestFactory()).baseUrl("https://payments.invalid").build();
    private final CircuitBreakerFactory<?, ?> breakers;

    Payments(CircuitBreakerFactory<?, ?> breakers) {
        this.breakers = breakers;
    }

    boolean charge(Order order) {
        return breakers.create("payments").run(() -> {
            http.post().uri("/charges").contentType(MediaType.APPLICATION_JSON).body(order).retrieve().toBodilessEntity();
            return true;
        }, cause -> false);
    }
}
