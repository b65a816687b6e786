package text

import "strings"

// apostropheRule says where a word with an apostrophe inside is split.
type apostropheRule uint8

const (
	keepWhole    apostropheRule = iota // geht's
	splitClitic                        // man 's, don 't
	splitElision                       // l' homme
)

// language holds the conventions of one language. The zero value suits any other.
type language struct {
	abbreviations string   // words that keep their full stop; lower-case ones also count when capitalised
	beforeNumbers string   // likewise, but only before a number
	attributions  []string // words that, after a comma and a quotation mark, show that the mark closes
	apostrophe    apostropheRule
	ordinalDots   bool // "3." is an ordinal
	lowQuotes     bool // „…“, ‚…‘ and »…«
	spacedMarks   bool // a space goes before ; : ! ? and inside « »
	spacedPercent bool
	unspaced      bool // no space goes next to a Chinese or Japanese character
}

const anyAbbreviations = "Dr Prof Mr Mrs Ms St Jr Sr Inc Ltd Co Corp etc vs"

// languageOf accepts a code such as "de", "deu", "de-CH" or "de_DE".
func languageOf(code string) language {
	code, _, _ = strings.Cut(strings.ReplaceAll(strings.ToLower(code), "_", "-"), "-")
	switch code {
	case "en", "eng":
		return language{
			abbreviations: `Adm Amb Assn Atty Ave Blvd Brig Bros Capt Cdr Cmdr Col Cpl Dept Det Drs Esq Fr Ft Gen Gov Hon Insp
				Lt Maj Messrs Mgr Mt Pres Pvt Rd Rep Reps Rev Rt Sen Sens Sgt Supt Univ approx cf esp incl v viz
				Jan Feb Apr Aug Sep Sept Oct Nov Dec`,
			beforeNumbers: "no nos art ch chap eq fig figs max min op p pp para sec tel vol vols Mar Jun Jul Rs",
			attributions:  Fields("he she said says added explained wrote"),
			apostrophe:    splitClitic,
		}
	case "de", "deu", "ger":
		return language{
			abbreviations: `Abb Abs Abt Anh Anm Aufl Bd Bsp Dipl Fa Fr Frl Hbf Hr Hrn Hrsg Ing Jh Jhd Kap Mag Mio Mill Mrd Nr Pkt
				Std Str Tel Tsd Ziff allg bspw bzgl bzw ca chem dt ehem eigtl einschl engl entspr ev evtl exkl ff franz geb gegr
				gem gest ggf ggü inkl insb jun kath lat lt max med mind mtl phil rd röm sen sog urspr usf usw verh vgl zzgl
				a b d e h i o s u v z Feb Okt Nov Dez Sept`,
			beforeNumbers: "Art Az Jan Apr Aug Sep Rn Tab min",
			attributions:  Fields("sagte sagt erklärte erklärt meinte"),
			ordinalDots:   true, lowQuotes: true,
		}
	case "fr", "fra", "fre":
		return language{
			abbreviations: "MM Me Mgr Mlle Mme Pr Ste Cie apr av bd cf chap dir env ex ibid éd tél trad janv févr avr juil oct nov déc",
			beforeNumbers: "art al fig no p pp vol sept",
			apostrophe:    splitElision, spacedMarks: true, spacedPercent: true,
		}
	case "it", "ita":
		return language{abbreviations: "arch avv dott ecc ing on prof rag sig sigg", beforeNumbers: "art cap n pag tel", apostrophe: splitElision}
	case "es", "spa":
		return language{abbreviations: "Dra Dña Sra Sres Srta Ud Uds Avda Lic EE UU aprox", beforeNumbers: "art cap núm pág tel"}
	case "pt", "por":
		return language{abbreviations: "Dra Sra Srs Av Eng Exmo Exma", beforeNumbers: "art cap pág tel"}
	case "nl", "nld", "dut":
		return language{abbreviations: "bijv blz ca dhr dr drs enz ing ir mevr mr nr prof resp"}
	case "cs", "ces", "cze", "sk", "slk", "slo":
		return language{
			abbreviations: "Bc Ing JUDr MUDr Mgr PhDr apod atd doc mj napr např popř resp str sv tj tzv č",
			ordinalDots:   true, lowQuotes: true, spacedPercent: true,
		}
	case "ru", "rus", "uk", "ukr":
		return language{abbreviations: "акад г гг д др им ім млн млрд проф руб св см стр т тыс ул вул"}
	case "da", "dan", "et", "est", "hr", "hrv", "is", "isl", "sl", "slv", "sr", "srp", "hu", "hun", "pl", "pol":
		return language{ordinalDots: true, lowQuotes: true}
	case "fi", "fin", "lv", "lav", "no", "nor", "nb", "nob", "nn", "nno", "tr", "tur":
		return language{ordinalDots: true}
	case "zh", "zho", "chi", "cmn", "yue", "ja", "jpn":
		return language{unspaced: true}
	}
	return language{}
}
