package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// whileServing runs use against the real command, from the moment that it prints its address.
func whileServing(serve *exec.Cmd, use func(address *url.URL) error) error {
	out, err := serve.StdoutPipe()
	if err != nil {
		return err
	}
	if err := serve.Start(); err != nil {
		return err
	}
	defer serve.Wait()                       //nolint:errcheck // it is interrupted
	defer serve.Process.Signal(os.Interrupt) //nolint:errcheck // it may have ended
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("serve printed no address: %w", err)
	}
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil {
		return err
	}
	return use(address)
}

// callAPI sends what the page would, and decodes the reply.
func callAPI(ctx context.Context, address *url.URL, method, path string, body, reply any) error {
	data, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+address.Host+path+"?"+address.RawQuery, bytes.NewReader(data))
	request.Header.Set("Origin", "http://"+address.Host)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
