package format

import "encoding/xml"

// readTMX reads Translation Memory eXchange. Version 1.1 writes lang where 1.4 writes xml:lang.
func (u *units) readTMX(d *document, _ xml.StartElement) error {
	return d.children(func(xml.StartElement) error { // the header and the body
		return d.children(func(unit xml.StartElement) error {
			if d.in.unit = 0; unit.Name.Local != "tu" {
				return nil
			}
			err := d.children(func(variant xml.StartElement) error {
				return d.children(func(e xml.StartElement) error {
					if e.Name.Local != "seg" {
						return nil
					}
					text, err := d.segment()
					u.add(attribute(variant, "lang"), text)
					return err
				})
			})
			if err != nil {
				return err
			}
			return u.end(u.place(u.labels))
		})
	})
}
