//go:build agents

package realmodel

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// The numbers that GGUF, version 3, gives to its types.
const (
	typeUint32  uint32 = 4
	typeInt32   uint32 = 5
	typeFloat32 uint32 = 6
	typeBool    uint32 = 7
	typeString  uint32 = 8
	typeArray   uint32 = 9

	tensorOfFloat32 uint32 = 0
)

const alignment = 32

// A tensor is a list of rows of one length. A vector has a single row.
type tensor [][]float32

func zeros(rows, columns int) tensor {
	t := make(tensor, rows)
	for i := range t {
		t[i] = make([]float32, columns)
	}
	return t
}

// A gguf gathers the three sections of a file, as its header must count their entries.
type gguf struct {
	settings, index, data section
	nSettings, nTensors   uint64
}

func (g *gguf) set(key string, value any) {
	g.nSettings++
	s := &g.settings
	s.put(key)
	switch v := value.(type) {
	case int:
		s.put(typeUint32, uint32(v))
	case float64:
		s.put(typeFloat32, float32(v))
	case bool:
		s.put(typeBool, v)
	case string:
		s.put(typeString, v)
	case []int32:
		s.put(typeArray, typeInt32, uint64(len(v)), v)
	case []string:
		s.put(typeArray, typeString, uint64(len(v)))
		for _, text := range v {
			s.put(text)
		}
	default:
		panic(fmt.Sprintf("%s: cannot write a %T", key, value))
	}
}

func (g *gguf) add(name string, t tensor) {
	g.nTensors++
	shape := []uint64{uint64(len(t[0])), uint64(len(t))}
	g.index.put(name, uint32(len(shape)), shape, tensorOfFloat32, uint64(g.data.Len()))
	for _, row := range t {
		g.data.put(row)
	}
	g.data.align()
}

func (g *gguf) bytes() []byte {
	var file section
	file.put([]byte("GGUF"), uint32(3), g.nTensors, g.nSettings, g.settings.Bytes(), g.index.Bytes())
	file.align()
	file.put(g.data.Bytes())
	return file.Bytes()
}

type section struct{ bytes.Buffer }

func (s *section) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			s.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(s, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (s *section) align() {
	for s.Len()%alignment != 0 {
		s.WriteByte(0)
	}
}
