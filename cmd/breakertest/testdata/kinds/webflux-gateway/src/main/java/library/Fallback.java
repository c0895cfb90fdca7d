package library;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Fallback {
    @RequestMapping("/closed")
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    Map<String, String> closed() {
        return Map.of("error", "The library is closed for a moment");
    }
}
