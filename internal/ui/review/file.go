package review

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"wicket/internal/ledger"
)

var errTooLarge = fmt.Errorf("a review may be %d MiB at most; split it, or make its images smaller", ledger.MaxReviewBytes>>20)

// ReadDocument reads a text file, or standard input for "-", as UTF-8.
func ReadDocument(path string) ([]byte, error) {
	content, err := readAtMost(path, ledger.MaxReviewBytes)
	if err != nil {
		return nil, err
	}
	return asUTF8(content), nil
}

func readAtMost(path string, limit int) (content []byte, err error) {
	file := os.Stdin
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, errTooLarge
	}
	return content, err
}

// ReadPayload makes a payload of a file, with any pictures that it names inside it.
// Whoever submits calls it, so that a session's rules see each file being read.
func (k *Kind) ReadPayload(path string) (json.RawMessage, error) {
	document, err := ReadDocument(path)
	if err != nil {
		return nil, err
	}
	if field := k.Text[strings.ToLower(filepath.Ext(path))]; field != "" {
		return json.Marshal(map[string]string{field: string(document)})
	}
	payload, err := decode(document)
	if err != nil || !k.Images {
		return document, k.refusePayload(err)
	}
	room := ledger.MaxReviewBytes - len(document)
	for i, item := range k.itemsOf(payload) {
		if item.Text("path") == "" || item.Text("data") != "" {
			continue
		}
		data, err := readImage(item.Text("path"), filepath.Dir(path), room)
		if err != nil {
			return nil, k.refusePayload(faultAt(fmt.Sprintf("/%s/%d/path", k.Items, i), "%v", err))
		}
		item.Fields["data"], room = data, room-len(data)
	}
	return json.Marshal(payload)
}

// readImage returns a picture as a data URL of at most room bytes. A relative
// path is looked for in the working folder, and then beside the payload.
func readImage(path, beside string, room int) (string, error) {
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		path = filepath.Join(beside, path)
	}
	content, err := readAtMost(path, base64.StdEncoding.DecodedLen(room))
	if err != nil {
		return "", err
	}
	media := http.DetectContentType(content)
	if strings.EqualFold(filepath.Ext(path), ".svg") {
		media = "image/svg+xml"
	}
	if !strings.HasPrefix(media, "image/") {
		return "", fmt.Errorf("%s is not a PNG, JPEG, GIF, WebP or SVG picture", path)
	}
	return "data:" + media + ";base64," + base64.StdEncoding.EncodeToString(content), nil
}
